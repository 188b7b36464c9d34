-- Deletes some lines that have passed their retention, with their indexes. Returns 1 if more may be
-- due. A line goes only when the caller and every living coordinator have copied it.
--
-- `walked` moves through the ledger in order. A line whose run still has its values is left behind
-- in `ledger-held` until they expire, so that it holds up no other.
--@use entries
--@use status_index
local caller = ARGV[1]
local state_key, held = P .. 'ledger-state', P .. 'ledger-held'
local period = setting('retention.ledger')

local function copied_by_all()
  local copiers, horizon = { [caller] = true }, nil
  for _, name in ipairs(call('ZRANGEBYSCORE', P .. 'alive:coordinator', now, '+inf')) do
    copiers[name] = true
  end
  for _, name in ipairs(call('HKEYS', P .. 'copies')) do
    if not copiers[name] then call('HDEL', P .. 'copies', name) end
  end
  for name in pairs(copiers) do
    local copied = call('HGET', P .. 'copies', name) or '0-0'
    if not horizon or is_before(copied, horizon) then horizon = copied end
  end
  return horizon
end

-- A continuation's values count too: the files that it reuses are found to be its by these links.
local function life_of_values(run)
  while run do
    local left = call('PTTL', P .. 'run:' .. run)
    if left ~= -2 then return left end
    run = call('GET', P .. 'continued:' .. run)
  end
  return -2
end

local function prune(entry)
  spend(entry)
  local values_left = life_of_values(entry.run)
  if values_left ~= -2 then
    return call('ZADD', held, now + (values_left < 0 and period or values_left + 1), entry.id)
  end
  call('XDEL', P .. 'ledger', entry.id)
  for _, index in ipairs({ P .. 'ledger:' .. entry.scope, status_index_of(entry) }) do
    call('XDEL', index, entry.id)
    if call('XLEN', index) == 0 then call('DEL', index) end
  end
  call('HDEL', P .. 'ledger-ids', entry.run)
  call('ZREM', P .. 'run-ids', entry.run)
  call('ZREM', held, entry.id)
  for _, part in ipairs({ 'history:', 'log:', 'done:', 'continued:', 'split:' }) do
    call('UNLINK', P .. part .. entry.run)
  end
  if is_before(call('HGET', state_key, 'pruned') or '0-0', entry.id) then
    call('HSET', state_key, 'pruned', entry.id)
  end
end

local is_behind = index_statuses()
local horizon = copied_by_all()

for _, id in ipairs(call('ZRANGEBYSCORE', held, '-inf', now, 'LIMIT', 0, budget)) do
  local entry = budget > 0 and not is_before(horizon, id) and first_entry(id, id)
  if entry then prune(entry) elseif entry == nil then call('ZREM', held, id) end
end

while budget > 0 do
  local entry = first_entry('(' .. (call('HGET', state_key, 'walked') or '0-0'), horizon)
  -- A line that came from a file carries its run's end.
  if not entry or math.min(time_of(entry.id), entry.taken_in or now) + period > now then
    return is_behind and 1 or 0
  end
  call('HSET', state_key, 'walked', entry.id)
  prune(entry)
end
return 1
