-- Keeps the partitions that a coordinator has while it is busy with one long batch.
--@use members
local name, details, token, count = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local lease = setting('periods.service_lease')
check_in('coordinator', name, details, lease)
for number = 0, count - 1 do
  local key = P .. 'partition:' .. number
  if call('HGET', key, 'holder') == token then call('HSET', key, 'lease_until', now + lease) end
end
