-- A worker asks to start an attempt. The same token gets the same answer; any other gets nothing.
--@use members
--@use attempts
local id, token, worker = ARGV[1], ARGV[2], cjson.decode(ARGV[3])

local attempt = attempt_of(id)
local repeated = attempt.held and attempt.token == token
if not repeated and not (attempt.state == 'pending' and takes(worker, attempt.queue)) then
  return false
end

local lease = setting('periods.attempt_lease')
call('HSET', attempt.key, 'state', 'claimed', 'token', token, 'worker', worker.name,
  'incarnation', worker.incarnation, 'claimed_at', now, 'lease_until', now + lease)
call('ZREM', P .. 'unclaimed:' .. attempt.queue, id)
judge_at(attempt, now + lease)
return { lease, unpack(call('HMGET', attempt.key, 'job', 'input')) }
