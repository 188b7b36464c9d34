-- Makes a run of a list's next entry. One that cannot be admitted yet goes to wait in its workflow's
-- own list, and so does any that would overtake those there. Returns 'started', 'waits', 'moved' if
-- the entry or the workflow is no longer as it was read, or a verdict that waiting will not mend.
--@use admission
--@use intake
local request = cjson.decode(ARGV[1])
request.origin, request.input, request.patient = ARGV[2], ARGV[3], true

local workflow = workflow_of(request.workflow)
if workflow.bundle ~= request.bundle or not is_next(request.list, request.digest) then return 'moved' end
local own = P .. waiting_list(workflow.name)
local overtakes = not request.has_waited and call('EXISTS', own) == 1
local verdict = overtakes and 'busy' or admit(workflow, request)

if verdict == 'conflict' or verdict == 'too_far' then return verdict end
if verdict == 'accepted' or verdict == 'duplicate' then
  remove_next(request.list)
  return 'started'
end
if not request.has_waited then park_next(request.list, workflow.name) end
return 'waits'
