-- Switches workflows to their new bundles, removes others and sets the configuration, in one step.
-- A trigger that is unchanged keeps its cursor; a new one starts now.
--@use admission
local change = cjson.decode(ARGV[1])

-- One with time that no clock has accounted for stays, under another id, until a clock has.
local function remove_trigger(id)
  local key, due = P .. 'trigger:' .. id, tonumber(call('ZSCORE', P .. 'due', id))
  call('ZREM', P .. 'due', id)
  if not due or due > now then return call('DEL', key) end
  local remains = string.format('%s:removed:%d', id, now_us)
  call('HSET', key, 'removed_at', now)
  call('RENAME', key, P .. 'trigger:' .. remains)
  call('ZADD', P .. 'due', due, remains)
end

local function set_triggers(name, triggers)
  local listed = P .. 'triggers:' .. name
  for _, id in ipairs(call('SMEMBERS', listed)) do
    if not triggers[id] then
      call('SREM', listed, id)
      remove_trigger(id)
    end
  end
  for id, trigger in pairs(triggers) do
    call('HSET', P .. 'trigger:' .. id, 'workflow', name, 'trigger', trigger)
    if call('SADD', listed, id) == 1 then
      call('HSET', P .. 'trigger:' .. id, 'cursor', now)
      call('ZADD', P .. 'due', now, id)
    end
  end
end

call('HSETNX', P .. 'meta', 'format', FORMAT)
if change.config then
  call('DEL', P .. 'config')
  for name, value in pairs(change.config) do call('HSET', P .. 'config', name, value) end
end
for _, name in ipairs(change.remove) do
  call('HDEL', P .. 'workflow:' .. name, 'bundle', 'deployed_at', 'first_steps')
  set_triggers(name, {})
end
for _, workflow in ipairs(change.deploy) do
  local key = P .. 'workflow:' .. workflow.name
  if call('HGET', key, 'bundle') ~= workflow.fields.bundle then
    call('HSET', key, 'deployed_at', now)
  end
  for name, value in pairs(workflow.fields) do call('HSET', key, name, value) end
  call('SADD', P .. 'workflows', workflow.name)
  set_triggers(workflow.name, workflow.triggers)
  seat_waiters(workflow_of(workflow.name))
end
