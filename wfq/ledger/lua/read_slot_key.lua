-- How one key stands, given as itself or by a run that has it. It writes nothing. Returns nothing if
-- the workflow has no key. Else: whether keys are being worked out; the free slots of the workflow and
-- of the key; max_concurrent_runs; how many of the key's runs wait, ahead of this one if one is given;
-- and a run that holds one of its slots.
--@use admission
local workflow, run, key = workflow_of(ARGV[1]), ARGV[2], ARGV[3]
if not workflow.key_rule then return false end

local entry = call('HGET', P .. 'key-entries:' .. workflow.name, run)
key = entry and key_in(entry) or key
if is_rekeying(workflow) or not is_current(workflow, key) then return { 1, 0, 0, 0, 0, '' } end
local holder
for _, each in ipairs(kin_of(workflow)) do holder = holder or first_entry('key-holders:', each.name, key) end
return {
  0, free_slots(workflow), free_for_key(workflow, key), tonumber(workflow.max_runs),
  entry and count_entries(workflow, 'key-lines:', key, entry) or waiting_for_key(workflow, key),
  holder and run_in(holder) or '',
}
