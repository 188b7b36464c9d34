-- Switches workflows to their new bundles, removes others and sets the configuration, in one step.
--@use admission
--@use triggers
local change = cjson.decode(ARGV[1])

call('HSETNX', P .. 'meta', 'format', FORMAT)
if change.config then
  call('DEL', P .. 'config')
  for name, value in pairs(change.config) do call('HSET', P .. 'config', name, value) end
end
for _, name in ipairs(change.remove) do undeploy(name) end
for _, workflow in ipairs(change.deploy) do
  local key = P .. 'workflow:' .. workflow.name
  call('HSETNX', key, 'created_at', now)
  for name, value in pairs(workflow.fields) do call('HSET', key, name, value) end
  call('HDEL', key, 'renamed_to')
  call('SADD', P .. 'workflows', workflow.name)
  set_triggers(workflow.name, workflow.triggers)
  set_events(workflow.name, workflow.events)
  seat_waiters(workflow_of(workflow.name))
end
