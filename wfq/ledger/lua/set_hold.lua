-- Holds one workflow, or with no name the whole fleet. With no record it releases it, at a pace if a
-- gap is given. Returns 1 if it had been held, and 0 if not. No deployment does either.
--@use admission
--@use expectations
local name, record, gap = ARGV[1], ARGV[2], tonumber(ARGV[3])
local key = name == '' and P .. 'meta' or P .. 'workflow:' .. name
local before = call('HGET', key, 'hold')

if record ~= '' then
  local hold = cjson.decode(record)
  hold.since = before and cjson.decode(before).since or now
  call('HSET', key, 'hold', cjson.encode(hold))
  -- A waiting occurrence's wait for a worker stands still from its next look.
  if name == '' then wake_all() else review(name) end
  return before and 1 or 0
end

local counter = name == '' and 'fleet' or 'workflow:' .. name
local function release(workflow)
  local names = names_of(workflow)
  if name ~= '' and workflow.name ~= name and names[#names] ~= name then return end
  if call('EXISTS', P .. 'queued:' .. workflow.name, P .. 'places:' .. workflow.name) == 0 then return end
  if gap or name ~= '' or select(2, pace_of(workflow)) == counter then
    set_pace(workflow, gap, counter, now_us)
  end
  wake(workflow)
end

if call('HDEL', key, 'hold') == 1 then expect_runs(name) end
call('DEL', P .. 'turn:' .. counter)
local alone = name ~= '' and call('HEXISTS', key, 'scopes') == 0
for _, each in ipairs(alone and { name } or call('SMEMBERS', P .. 'workflows')) do
  release(workflow_of(each))
end
return before and 1 or 0
