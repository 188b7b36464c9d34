-- Each table of a workflow's, with its size.
--@use key_values
local reply, names = {}, call('ZRANGE', tables, now, '+inf', 'BYSCORE')
-- Format 1 had only the table of keys, and did not list it.
if not call('ZSCORE', tables, '') and size_of(named('kv-keys', '')) > 0 then table.insert(names, '') end
for _, name in ipairs(names) do
  table.insert(reply, { name, size_of(named('kv-keys', name)) })
end
return reply
