-- A service ends in good order, and gives its leases up so that nobody waits for them to lapse.
-- A worker with offers stays on the list, because its absence is worth an alert.
--@use members
local role, name, token, count = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])

local member = details_of(role, name)
if member and member.incarnation == token then
  if role == 'worker' and #member.offers > 0 then
    call('ZREM', P .. 'alive:worker', name)
  else
    forget_member(role, name)
  end
end
local leases = { P .. 'clock' }
for number = 0, count - 1 do table.insert(leases, P .. 'partition:' .. number) end
for _, key in ipairs(leases) do
  if call('HGET', key, 'holder') == token then call('HDEL', key, 'holder') end
end
