-- Sets or clears the pause of one workflow, or with no name, of the whole fleet. No deployment does.
-- Returns how many fires have been counted under the pause of the whole fleet.
--@use admission
--@use expectations
local name, paused = ARGV[1], ARGV[2] == '1'
local key = name == '' and P .. 'meta' or P .. 'workflow:' .. name

if paused then
  call('HSET', key, 'paused', 1)
elseif call('HDEL', key, 'paused') == 1 then
  expect_runs(name)
end
if name == '' then wake_all() else review(name) end
return tonumber(call('HGET', P .. 'meta', 'paused_fires')) or 0
