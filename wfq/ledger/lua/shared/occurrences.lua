-- Waiting places. Each holds at most one occurrence, which leaves as a run or as a skip row.
--@use admission

local function occurrence_of(place)
  local occurrence = fields_of(P .. 'occurrence:' .. place, 'workflow', 'partition', 'trigger',
    'type', 'key', 'at', 'expires', 'since', 'leases', 'holder', 'lease_until', 'waited')
  occurrence.place = place
  occurrence.expired = (tonumber(occurrence.expires) or math.huge) < now
  return occurrence
end

local function record_skip(workflow_name, reason, first_key, last_key, count)
  if count == 1 and user_of(workflow_name, first_key) then return end
  call('XADD', P .. 'skips', '*', 'workflow', workflow_name, 'reason', reason,
    'occurrence_key', first_key, 'last_key', last_key, 'count', count)
end

local function skip(occurrence, reason)
  record_skip(occurrence.workflow, reason, occurrence.key, occurrence.key, 1)
end

local function vacate(occurrence)
  call('DEL', P .. 'occurrence:' .. occurrence.place)
  call('ZREM', P .. 'places:' .. occurrence.workflow, occurrence.place)
  call('SREM', P .. 'occurrences:' .. occurrence.partition, occurrence.place)
end
