-- A clock checks in, and takes or renews the one lease. Returns whether it is the active clock,
-- Redis's time and the beat.
--@use members
local name, details, token = unpack(ARGV)
local lease = setting('periods.service_lease')
check_in('clock', name, details, lease)

local held = fields_of(P .. 'clock', 'holder', 'lease_until')
local active = held.holder == token or not held.holder or tonumber(held.lease_until) < now
if active then call('HSET', P .. 'clock', 'holder', token, 'lease_until', now + lease) end
return { active and 1 or 0, now, beat() }
