-- Sets or clears one schedule's pause. Returns 0 if no deployed schedule has the id.
--@use admission
--@use expectations
--@use schedules
local name, identity = string.match(call('HGET', P .. 'schedule-ids', ARGV[1]) or '', '^(.-):(.*)')
if not name then return 0 end

local entry = cjson.decode(call('HGET', P .. 'schedules:' .. name, identity))
if entry.paused and ARGV[2] ~= '1' then expect_runs(name) end
entry.paused = ARGV[2] == '1'
store_schedule(name, entry)
review(name)
return 1
