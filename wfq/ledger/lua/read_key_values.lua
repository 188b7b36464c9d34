-- The time, and the data at each pair of a table and a key.
--@use key_values
local reply = { now }
for at = 2, #ARGV, 2 do table.insert(reply, call('GET', entry_of(ARGV[at], ARGV[at + 1]))) end
return reply
