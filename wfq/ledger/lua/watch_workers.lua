-- Raises one alert for a worker with offers that has gone silent, one for steps that wait for one
-- worker by name, and one for general work that no worker takes. Forgets services that are long gone.
--@use members
local HOUR = 3600000
if now < feel_pulse() + setting('periods.attempt_lease') then return end

for _, role in ipairs({ 'clock', 'coordinator' }) do
  for _, name in ipairs(call('ZRANGEBYSCORE', P .. 'seen:' .. role, '-inf', now - HOUR)) do
    forget_member(role, name)
  end
end

local seen = call('ZRANGEBYSCORE', P .. 'seen:worker', '-inf', now - 3 * beat(), 'WITHSCORES')
for index = 1, #seen, 2 do
  local name, silence = seen[index], now - seen[index + 1]
  local worker = details_of('worker', name)
  local limit = tonumber(worker.silent_after) or setting('periods.silent_after')
  if silence > (#worker.offers > 0 and 30 * 24 * HOUR or HOUR) then
    forget_member('worker', name)
  elseif #worker.offers > 0 and silence >= limit and call('SADD', P .. 'silent', name) == 1 then
    raise_alert('worker_silent', 'high', 'Worker ' .. name .. ' has gone silent. Steps that need '
      .. table.concat(worker.offers, ' or ') .. ' wait for it or for another with that offer.')
  end
end

-- A worker with offers that is away has the alert above, after its own `silent_after`.
local function watch_own_queue(queue, name)
  local hints, worker = P .. 'hints:' .. queue, details_of('worker', name)
  if has_worker(queue) then return call('HDEL', hints, 'unserved_since', 'unserved_alerted') end
  if worker and #worker.offers > 0 and takes(worker, queue) then return end
  call('HSETNX', hints, 'unserved_since', now)
  if now - call('HGET', hints, 'unserved_since') >= setting('periods.silent_after')
    and call('HSETNX', hints, 'unserved_alerted', 1) == 1 then
    raise_alert('no_worker', 'high', 'Steps with same_worker_as wait for worker ' .. name .. ', which is '
      .. 'gone or no longer takes them. Start it again with --name ' .. name .. ', its offers and its '
      .. 'cache folder. Or else stop their runs, and retry them.')
  end
end

for _, queue in ipairs(call('SMEMBERS', P .. 'queues')) do
  local _, name = needs_of(queue)
  if name ~= '' and call('EXISTS', P .. 'unclaimed:' .. queue) == 1 then watch_own_queue(queue, name) end
end

local meta = fields_of(P .. 'meta', 'general_wanted_at', 'unserved_since', 'unserved_alerted')
local wanted = call('EXISTS', P .. 'unclaimed:general') == 1
  or now - (meta.general_wanted_at or 0) < 3 * beat()
if has_worker('general') then
  if meta.unserved_alerted then
    raise_alert('worker_back', 'normal', 'A worker takes general steps again.')
  end
  call('HDEL', P .. 'meta', 'unserved_since', 'unserved_alerted')
elseif not wanted then
  call('HDEL', P .. 'meta', 'unserved_since')
elseif not meta.unserved_since then
  call('HSET', P .. 'meta', 'unserved_since', now)
elseif now - meta.unserved_since >= setting('periods.silent_after') and not meta.unserved_alerted then
  call('HSET', P .. 'meta', 'unserved_alerted', 1)
  raise_alert('no_worker', 'high',
    'General steps are waiting and no worker takes them. Start one with `wfq worker`.')
end
