-- Adds to a counter that is there, leaves the receipt, and gives the sum. Gives nothing, and writes
-- nothing, for a repeat or for numbers that Lua cannot add exactly.
--@use key_values
local entry, by, receipt, life = entry_of('', ARGV[2]), ARGV[3], ARGV[4], tonumber(ARGV[5])
local EXACT_DIGITS = 15

local tag, count = string.match(call('GET', entry) or '', '^(%x+) (%-?%d+)$')
if not count or #count > EXACT_DIGITS or #by > EXACT_DIGITS then return false end
if call('EXISTS', entry_of(RECEIPTS, receipt)) == 1 then return false end
local sum = string.format('%.0f', count + by)
call('SET', entry, tag .. ' ' .. sum, 'KEEPTTL')
keep_receipt(receipt, sum, life)
return sum
