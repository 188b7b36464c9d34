-- Hints in a Celery queue. `unclaimed:<queue>` has every attempt whose hint was sent.
--@use seats

-- A hint carries its place in the queue's order, so that the hint at the head shows which have left.
local function numbered(hint, sequence)
  return string.format('{"wfq_sequence":%d,', sequence) .. string.sub(hint, 2)
end

local function send_hint(id, queue, hint)
  -- One worker's own queue is listed only while it is in use. `resend_hints` takes it away.
  if string.find(queue, '@', 1, true) then call('SADD', P .. 'queues', queue) end
  local sequence = call('HINCRBY', P .. 'hints:' .. queue, 'sequence', 1)
  call('ZADD', P .. 'unclaimed:' .. queue, sequence, id)
  if hand_to_a_slot(id, queue) then return end
  call('LPUSH', P .. 'queue:' .. queue,
    numbered(hint or call('HGET', P .. 'attempt:' .. id, 'hint'), sequence))
end

-- From the nearer end, since each that a stop takes back from a crowd has only just been sent.
local function take_hint_back(attempt)
  local unclaimed = P .. 'unclaimed:' .. attempt.queue
  local hint = numbered(call('HGET', attempt.key, 'hint'), call('ZSCORE', unclaimed, attempt.id))
  local is_recent = 2 * call('ZRANK', unclaimed, attempt.id) > call('ZCARD', unclaimed)
  call('LREM', P .. 'queue:' .. attempt.queue, is_recent and 1 or -1, hint)
  call('ZREM', unclaimed, attempt.id)
end
