-- Gives unkeyed runs their keys, unless the rule has changed again. Returns 1 once none is left.
--@use admission
local workflow = workflow_of(ARGV[1])
local unkeyed = P .. 'unkeyed:' .. workflow.name

for index = 2, #ARGV, 2 do
  local run, key = ARGV[index], ARGV[index + 1]
  if is_current(workflow, key) and call('ZREM', unkeyed, run) == 1 then
    local joins_at = call('ZSCORE', P .. 'queued:' .. workflow.name, run)
    local arrived = (call('HGET', P .. 'run:' .. run, 'accepted_at') or 0) * 1000
    enter(workflow, joins_at and 'key-lines:' or 'key-holders:', run, key, joins_at or 0, arrived)
  end
end
if call('EXISTS', unkeyed) == 1 then return 0 end
if call('SREM', P .. 'rekeying', workflow.name) == 1 and workflow.key_rule then
  wake(workflow)
  wake_kin(workflow)
end
return 1
