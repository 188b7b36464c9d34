-- Installing and removing a workflow's triggers.
--@use expectations
--@use looks
--@use queue_news

-- Has the clock work out a trigger's times again. The score always changes, so that what a clock
-- has just worked out from the old facts is refused.
local function wake_trigger(id)
  local due = tonumber(call('ZSCORE', P .. 'due', id))
  if due then call('ZADD', P .. 'due', math.min(due, now) - 1, id) end
  return due
end

-- One with time that no clock has accounted for stays, under another id, until a clock has.
local function remove_trigger(id)
  local key, due = P .. 'trigger:' .. id, tonumber(call('ZSCORE', P .. 'due', id))
  call('ZREM', P .. 'due', id)
  call('SREM', P .. 'principal-triggers', id)
  if not due or due > now then return call('DEL', key) end
  local remains = string.format('%s:removed:%d', id, now_us)
  call('HSET', key, 'removed_at', now)
  call('RENAME', key, P .. 'trigger:' .. remains)
  call('ZADD', P .. 'due', due, remains)
end

-- A trigger that is unchanged keeps its cursor. A new one starts now, unless a rename left it one.
local function set_triggers(name, triggers)
  local listed, inherited = P .. 'triggers:' .. name, P .. 'cursors:' .. name
  local key_rule = call('HGET', P .. 'workflow:' .. name, 'key_rule') or ''
  for _, id in ipairs(call('SMEMBERS', listed)) do
    if not triggers[id] then
      call('SREM', listed, id)
      remove_trigger(id)
    end
  end
  for id, trigger in pairs(triggers) do
    local key = P .. 'trigger:' .. id
    local changed = call('HGET', key, 'trigger') ~= trigger
    call('HSET', key, 'workflow', name, 'trigger', trigger, 'key_rule', key_rule)
    if call('SADD', listed, id) == 1 then
      local identity = string.sub(id, #name + 2)
      local left = call('HMGET', inherited, identity, 'changed_at:' .. identity)
      call('HSET', key, 'cursor', left[1] or now, 'changed_at', left[2] or 0)
      call('ZADD', P .. 'due', now, id)
      expect_runs(name)
      if string.find(id, ':principal', 1, true) then call('SADD', P .. 'principal-triggers', id) end
    elseif changed and (wake_trigger(id) or now) > now then
      call('HSET', key, 'changed_at', now)
    end
  end
  call('DEL', inherited)
  review(name)
end

-- A source is `event:<name>`, `after:<workflow>` or `queue:<name>`.
local function set_sources(name, sources)
  local listed = P .. 'sources:' .. name
  for _, source in ipairs(call('SMEMBERS', listed)) do
    call('SREM', P .. 'listeners:' .. source, name)
  end
  call('DEL', listed)
  for _, source in ipairs(sources) do
    call('SADD', listed, source)
    call('SADD', P .. 'listeners:' .. source, name)
    if string.find(source, '^queue:') then announce_queue(string.sub(source, 7)) end
  end
end

-- Its history, and so the bundles that a rollback could return to, stay as long as ledger lines do.
local function undeploy(name)
  call('PEXPIRE', P .. 'versions:' .. name, setting('retention.ledger'))
  call('HDEL', P .. 'workflow:' .. name, 'bundle', 'created_at', 'first_steps')
  set_triggers(name, {})
  set_sources(name, {})
end
