-- The lines of runs that did not succeed, by status. The index follows the ledger, up to the entry
-- `indexed`, so it also gets the lines that an earlier release has written or is writing.
--@use entries

-- Nil for a success. cjson refuses some text that JSON allows, and then the first status is the run's.
local function status_index_of(entry)
  local is_read, line = pcall(cjson.decode, entry.line)
  local status = is_read and line.status or string.match(entry.line, '"status": ?"([%w_]+)"')
  return type(status) == 'string' and status ~= 'succeeded' and P .. 'ledger-by:' .. status or nil
end

-- Gives whether lines are left. It leaves the budget as it was, so that pruning is not slowed.
local function index_statuses()
  local key = P .. 'ledger-state'
  local first = call('HGET', key, 'indexed') or '0-0'
  local last, whole = first, budget
  while budget > 0 do
    local entry = first_entry('(' .. last, '+')
    if not entry then break end
    spend(entry)
    local index = status_index_of(entry)
    if index then call('XADD', index, entry.id, 'scope', entry.scope) end
    last = entry.id
  end
  if last ~= first then call('HSET', key, 'indexed', last) end
  local is_behind = budget <= 0
  budget = whole
  return is_behind
end
