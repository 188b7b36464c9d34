-- Makes all of these writes, or none: 'written', or else 'changed', 'too_many' or 'full'.
--
-- Empty data deletes. A write expects that data, no entry (''), or anything ('*'). Its ttl may be
-- 0, for ever, or -1, as it was.
--@use key_values
--@use memory
local sparing, most_tables = ARGV[2] == '1', tonumber(ARGV[3])
local PRUNED_AT_ONCE = 100

local writes = {}
for at = 4, #ARGV, 7 do
  local name, key, data, expected, ttl, seen, room = unpack(ARGV, at, at + 6)
  local held = call('GET', entry_of(name, key)) or ''
  if expected ~= '*' and expected ~= held then return { 'changed' } end
  if held == '' and data ~= '' and name ~= RECEIPTS then
    local size, count = size_of(named('kv-keys', name)), size_of(tables)
    local is_new_scope = size == 0 and string.sub(name, 1, 1) == '"'
    if size >= tonumber(room) or (is_new_scope and count >= most_tables) then
      return { 'too_many', name, size, count }
    end
  end
  -- What room is left is for accepted runs to finish in.
  if sparing and #data > #held and memory_is_full() then return { 'full' } end
  table.insert(writes, { name, key, data, tonumber(ttl), seen })
end

-- Lets these keys last as long as the index's last member, and gives that one's expiry.
local function outlast(index, ...)
  local last = call('ZRANGE', index, -1, -1, 'WITHSCORES')[2]
  for _, key in ipairs({ index, ... }) do
    if last == 'inf' then
      call('PERSIST', key)
    elseif last then
      call('PEXPIREAT', key, string.format('%.0f', last))
    end
  end
  return last
end

local function write(name, key, data, ttl, seen)
  local entry, index, sightings = entry_of(name, key), named('kv-keys', name), named('kv-seen', name)
  if name == RECEIPTS then return keep_receipt(key, data, ttl) end
  prune_table(name, PRUNED_AT_ONCE)
  prune(tables, PRUNED_AT_ONCE)
  if data == '' then
    call('DEL', entry)
    call('ZREM', index, key)
    call('ZREM', sightings, key)
  else
    local expiry = ttl < 0 and call('PEXPIRETIME', entry) or ttl > 0 and now + ttl or 0
    call('SET', entry, data)
    if expiry > 0 then call('PEXPIREAT', entry, expiry) end
    call('ZADD', index, expiry > 0 and expiry or '+inf', key)
    if seen ~= '' then call('ZADD', sightings, seen, key) end
  end
  local last = outlast(index, sightings)
  if last then call('ZADD', tables, last, name) else call('ZREM', tables, name) end
  outlast(tables)
end

for _, each in ipairs(writes) do write(unpack(each)) end
return { 'written' }
