-- Makes the oldest link that is owed to a workflow a run, a dropped line or a skip row. `fate` is
-- 'start', 'drop' if it cannot be given an input, or 'removed' if its trigger is gone.
-- Returns 0 if it has to wait, and otherwise 1: it is settled, or must be read again.
--@use admission
--@use awaited_followers
--@use dropping
--@use links
local follower, upstream_run, fate, request = ARGV[1], ARGV[2], ARGV[3], cjson.decode(ARGV[4])
request.origin, request.input = ARGV[5], ARGV[6]
local owed, handover = P .. 'links:' .. follower, P .. 'handover:' .. upstream_run

local workflow = workflow_of(last_name_of(follower))
if call('LINDEX', owed, 0) ~= upstream_run then return 1 end
if workflow.name ~= request.workflow or (workflow.bundle or '') ~= request.bundle then return 1 end
if not workflow.bundle and is_awaited(workflow.name) then return 0 end

local verdict = user_of(workflow.name, request.key) and 'duplicate' or fate
if verdict == 'drop' and paused_by_name(workflow) then verdict = 'paused' end
if verdict == 'start' then verdict = admit(workflow, request) end
if verdict == 'busy' or verdict == 'drop' then
  drop(workflow, request)
elseif verdict == 'paused' or verdict == 'budget' or verdict == 'removed' then
  call('XADD', P .. 'skips', '*', 'workflow', workflow.name, 'reason', verdict,
    'occurrence_key', request.key, 'last_key', request.key, 'count', 1)
elseif verdict ~= 'accepted' and verdict ~= 'duplicate' then
  return 0
end

call('LPOP', owed)
if call('EXISTS', owed) == 0 then call('SREM', P .. 'followers', follower) end
if call('HINCRBY', handover, 'owed', -1) <= 0 then call('DEL', handover) end
return 1
