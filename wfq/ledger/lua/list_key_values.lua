-- Some of a table's keys with their data: any, or those seen longest before an instant. Gives
-- nothing while it has more to prune, so that no call is long.
--@use key_values
local name, most, before = ARGV[2], ARGV[3], ARGV[4]
local PRUNED_AT_ONCE = 2000

if prune_table(name, PRUNED_AT_ONCE) == PRUNED_AT_ONCE then return false end
local index, last = named('kv-keys', name), '+inf'
if before ~= '' then index, last = named('kv-seen', name), '(' .. before end
local reply = {}
for _, key in ipairs(call('ZRANGE', index, '-inf', last, 'BYSCORE', 'LIMIT', 0, most)) do
  local data = call('GET', entry_of(name, key))
  if data then table.insert(reply, { key, data }) end
end
return reply
