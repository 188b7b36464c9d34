-- A coordinator could not start the occurrence that it leased, which now waits out that lease.
local token, key = ARGV[1], P .. 'occurrence:' .. ARGV[2]
if call('HGET', key, 'holder') == token then call('HDEL', key, 'waited') end
