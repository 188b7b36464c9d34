-- A caller asks for runs, with three arguments for each. Returns admit's verdict for each, or 'stale'
-- if the caller checked its input against a bundle that is no longer the deployed one. An event
-- cannot be told to try again, so where there is no room it is 'dropped', with a ledger line and an
-- alert.
--@use admission
--@use dropping

local function answer(request)
  local workflow = workflow_of(request.workflow)
  local undeployed = request.pinned and not workflow.bundle
  if undeployed then
    local rule = workflow.key_rule
    for name, value in pairs(request.pinned) do workflow[name] = value end
    workflow.key_rule = workflow.key_rule ~= '' and workflow.key_rule
    -- With nothing deployed to decide, the runs that are live keep the key and the slots that they have.
    if (rule or workflow.key_rule) and has_live_runs(workflow.name) then
      workflow.key_rule, workflow.max_runs = rule, call('HGET', P .. 'workflow:' .. workflow.name, 'max_runs')
    end
  elseif not request.pinned and workflow.bundle ~= request.bundle then
    return { 'stale' }
  end

  local verdict, run = admit(workflow, request)
  local dropped = request.if_dropped
  if dropped and verdict == 'busy' then
    drop(workflow, request)
    return { 'dropped', request.id }
  end
  if dropped and verdict == 'accepted' and call('EXISTS', P .. 'run:' .. run) == 0 then
    return { 'dropped', run } -- said again, after a lost reply
  end
  if verdict == 'busy' and workflow.catching_up then return { 'held_full' } end
  if undeployed and verdict == 'accepted' then
    call('SADD', P .. 'workflows', workflow.name)
    call('HSET', P .. 'workflow:' .. workflow.name,
      'partition', workflow.partition, 'max_runs', workflow.max_runs, 'key_rule', workflow.key_rule or '')
  end
  return { verdict, run }
end

local answers = {}
for index = 1, #ARGV, 3 do
  local request = cjson.decode(ARGV[index])
  request.origin, request.input = ARGV[index + 1], ARGV[index + 2]
  request.is_whole = true -- It has no state but those two.
  table.insert(answers, answer(request))
end
return answers
