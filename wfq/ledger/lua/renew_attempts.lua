-- A worker checks in and renews its leases. Returns the beat, the tokens that no longer hold an
-- attempt, and every queue.
--@use members
--@use attempts
local details = ARGV[1]
local worker = cjson.decode(details)
local lease = setting('periods.attempt_lease')

check_in('worker', worker.name, details, lease)
if call('SREM', P .. 'silent', worker.name) == 1 then
  raise_alert('worker_back', 'normal', 'Worker ' .. worker.name .. ' is back.')
end

local gone = {}
for index = 2, #ARGV, 2 do
  local attempt, token = attempt_of(ARGV[index]), ARGV[index + 1]
  if attempt.held and attempt.token == token then
    call('HSET', attempt.key, 'state', 'claimed', 'lease_until', now + lease)
  else
    table.insert(gone, token)
  end
end
return { beat(), gone, call('SMEMBERS', P .. 'queues') }
