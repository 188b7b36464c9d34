-- Closes each occurrence's lease in the write that creates its run. If its slot went to another run,
-- the workflow was deployed anew or held, or memory ran short, it goes back to waiting and the lease is not
-- counted. There are four arguments for each.
--@use occurrences
local token = ARGV[1]

local function start(place, request)
  local occurrence = occurrence_of(place)
  if occurrence.holder ~= token or occurrence.key ~= request.key then return end
  local workflow = workflow_of(occurrence.workflow)
  if call('HGET', P .. 'partition:' .. workflow.partition, 'holder') ~= token then return end

  request.is_occurrence = true
  local verdict = workflow.bundle == request.bundle and admit(workflow, request)
  if verdict ~= 'accepted' and verdict ~= 'duplicate' then
    call('HSET', P .. 'occurrence:' .. place, 'holder', '', 'leases', occurrence.leases - 1,
      'slot_key', request.slot_key or '')
    return review(workflow.name)
  end
  if verdict == 'accepted' then join_series(occurrence.series, request.id) end
  local followed = vacate(occurrence, now)
  seat_waiters(workflow)
  if followed or verdict == 'duplicate' then return review(workflow.name) end
  if call('EXISTS', P .. 'places:' .. workflow.name) == 0 then
    await(workflow.name, nil)
    call('ZREM', P .. 'occurrences:' .. workflow.partition, workflow.name)
  end
end

for index = 2, #ARGV, 4 do
  local request = cjson.decode(ARGV[index + 1])
  request.origin, request.input = ARGV[index + 2], ARGV[index + 3]
  start(ARGV[index], request)
end
