-- Ledger lines, newest first, from before an entry back to a time. It writes nothing. They have this
-- status, unless it is '', and are of these workflows, unless none is given. Returns {entry, line}
-- for each, and the entry to go on from if it stopped short of the oldest.
--@use entries
--@use names
local before, since, limit, status = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
local LEDGER, PAGE = P .. 'ledger', 50
local left = 5000 -- entries of an index, or fewer lines, since Redis serves nobody else meanwhile

local scopes, sources, size = #ARGV > 4 and {}, #ARGV > 4 and {} or { LEDGER }, 0
for index = 5, #ARGV do
  for _, scope in ipairs(scopes_of(ARGV[index])) do
    local length = scopes[scope] and 0 or call('XLEN', LEDGER .. ':' .. scope)
    if length > 0 then table.insert(sources, LEDGER .. ':' .. scope) end
    scopes[scope], size = true, size + length
  end
end

-- Failures come in streaks, and their index tells of them for less than their lines do.
local failed = {}
local function note_failures_from(id)
  for _, entry in ipairs(call('XREVRANGE', P .. 'ledger-by:failed', id, '-', 'COUNT', PAGE)) do
    failed[entry[1]], left = true, left - 0.5
  end
end

local found = {}
local function consider(id, fields)
  left = left - 1
  if failed[id] or (fields[1] == 'scope' and scopes and not scopes[fields[2]]) then return end
  if fields[1] ~= 'line' then fields = (call('XRANGE', LEDGER, id, id)[1] or {})[2] end
  if not fields then return end
  local line = fields[2]
  left = left - 2 - #line / 2048
  -- A line that came from a file is older than its entry.
  if fields[7] == 'taken_in' and tonumber(fields[8]) < tonumber(since) then return end
  if status == '' or string.match(line, '"status": ?"([%w_]+)"') == status then
    table.insert(found, { id, line })
  elseif status == 'succeeded' and scopes then
    note_failures_from(id)
  end
end

-- Merges the streams. Gives the last entry that it looked at, unless it came to their ends.
local function walk(streams, newest, oldest)
  local heads = {}
  local function move(head, from, count)
    head.place = head.place + 1
    if not head.page[head.place] then
      head.page, head.place = call('XREVRANGE', head.stream, from, oldest, 'COUNT', count), 1
    end
    head.entry = head.page[head.place]
    head.time = head.entry and time_of(head.entry[1]) or -1
  end
  for index, stream in ipairs(streams) do
    heads[index] = { stream = stream, page = {}, place = 0 }
    move(heads[index], newest, 1)
  end
  while true do
    local first = heads[1]
    for index = 2, #heads do
      local head = heads[index]
      local ties = head.time == first.time and head.entry and is_before(first.entry[1], head.entry[1])
      if ties or head.time > first.time then first = head end
    end
    if not (first and first.entry) then return false end
    local id = first.entry[1]
    consider(id, first.entry[2])
    left = left - #heads / 50
    if #found == limit or left <= 0 then return id end
    move(first, '(' .. id, PAGE)
  end
end

local newest = before == '' and '+' or '(' .. before
local by_status = P .. 'ledger-by:' .. status
local indexed = call('HGET', P .. 'ledger-state', 'indexed')
local has_index = status ~= '' and status ~= 'succeeded' and indexed and time_of(indexed) >= tonumber(since)
if not has_index or (scopes and size * 3 < call('XLEN', by_status)) then
  return { found, walk(sources, newest, since) }
end
-- The index is a little behind, and ends at `indexed`.
return { found, walk(sources, newest, '(' .. indexed) or walk({ by_status }, newest, since) }
