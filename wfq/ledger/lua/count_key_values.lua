-- Each table of a workflow's, with its size.
--@use key_values
local reply = {}
for _, name in ipairs(call('ZRANGE', tables, now, '+inf', 'BYSCORE')) do
  table.insert(reply, { name, size_of(named('kv-keys', name)) })
end
return reply
