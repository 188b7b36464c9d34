-- Sends an unclaimed attempt again only when its hint has been out of the queue for a whole
-- period, so that a backlog does not feed itself. Every hint numbered below `floor` had left the
-- queue by `floor_at`. Returns how many were sent.
--@use hints
local MOST = 1000
local sent = 0

for _, queue in ipairs(call('SMEMBERS', P .. 'queues')) do
  local unclaimed, hints = P .. 'unclaimed:' .. queue, P .. 'hints:' .. queue
  local seen = fields_of(hints, 'floor', 'floor_at', 'sequence')
  local aged = now - (seen.floor_at or 0) >= setting('periods.resend_after')
  if aged and call('EXISTS', unclaimed) == 1 then
    local head = call('LINDEX', P .. 'queue:' .. queue, -1)
    local floor = seen.sequence + 1
    if head then floor = string.match(head, '"wfq_sequence":%s*(%d+)') or seen.floor or 0 end
    local below = '(' .. (seen.floor or 0)
    for _, id in ipairs(call('ZRANGEBYSCORE', unclaimed, '-inf', below, 'LIMIT', 0, MOST)) do
      send_hint(id, queue)
      sent = sent + 1
    end
    call('HSET', hints, 'floor', floor, 'floor_at', now)
  elseif string.find(queue, '@', 1, true) and call('EXISTS', unclaimed) == 0 then
    call('SREM', P .. 'queues', queue)
    call('DEL', hints, P .. 'queue:' .. queue)
  end
end
return sent
