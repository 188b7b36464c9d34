-- A coordinator checks in, renews its partitions, gives up those beyond its fair share and takes
-- free ones up to it. Returns the beat, and {partition, position, last commit, commits} for each.
--@use members
local name, details, token, count = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local lease = setting('periods.service_lease')
check_in('coordinator', name, details, lease)
local share = math.ceil(count / call('ZCOUNT', P .. 'alive:coordinator', now, '+inf'))

local candidates, free = {}, {}
for number = 0, count - 1 do
  local partition = fields_of(P .. 'partition:' .. number,
    'holder', 'lease_until', 'position', 'commit', 'commits')
  partition.number = number
  if partition.holder == token then
    table.insert(candidates, partition)
  elseif not partition.holder or tonumber(partition.lease_until) < now then
    table.insert(free, partition)
  end
end
for _, partition in ipairs(free) do table.insert(candidates, partition) end

local held = {}
for index, partition in ipairs(candidates) do
  local key = P .. 'partition:' .. partition.number
  if index <= share then
    call('HSET', key, 'holder', token, 'lease_until', now + lease)
    table.insert(held, { partition.number, partition.position or '0-0', partition.commit or '',
      tonumber(partition.commits) or 0 })
  elseif partition.holder == token then
    call('HDEL', key, 'holder')
  end
end
return { beat(), held }
