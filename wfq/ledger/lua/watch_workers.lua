-- Raises one alert for a worker with offers that has gone silent, and one for general work that no
-- worker takes. Forgets services that are long gone.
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
