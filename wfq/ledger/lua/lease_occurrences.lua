-- Looks at the workflows whose look is due. Leases the occurrences that can start, and turns those
-- that never will into skip rows. Returns {place, workflow, bundle, type, key, input, at, waited} for
-- each lease. Where there is more to do than one script should, it leaves its caller an event.
--
-- The lease is counted before the coordinator touches the bundle, so an occurrence that kills its
-- coordinator runs out of leases. One that is leased again goes alone, and takes no other with it.
-- A holder is given its lease again, uncounted, until it starts the run or shelves the occurrence.
--@use paused_fires
--@use readiness
local token = ARGV[1]
local MOST_LEASES, LONGEST_REST, REST_DURING_CUT = 100, 3600000, 100
local calm_at = feel_pulse() + setting('periods.attempt_lease')
local leased, effort_left = {}, 500

local function look_again(look, instant) look.next = math.min(look.next, instant) end

local function hand_over(look, occurrence, so_far)
  local input = call('HGET', P .. 'occurrence:' .. occurrence.place, 'input')
  table.insert(leased, { occurrence.place, look.workflow.name, look.workflow.bundle, occurrence.type,
    occurrence.key, input, occurrence.at, tonumber(so_far) })
  look.slots, look.starting[occurrence.series], look.unfinished = look.slots - 1, true, true
  look.keys[occurrence.slot_key] = (look.keys[occurrence.slot_key] or 0) + 1
  if #leased >= MOST_LEASES then look.halted = true end
end

local function waits_for_previous(look, occurrence)
  if occurrence.overlap == 'supersede' then return false end
  if occurrence.overlap == 'cancel_previous' then stop_previous(occurrence) end
  local live = look.starting[occurrence.series] or has_live_run(occurrence.series)
  local worker = not live and still_cutting(occurrence.series)
  if worker then look_again(look, now + REST_DURING_CUT) end
  local is_away = worker and (tonumber(call('ZSCORE', P .. 'alive:worker', worker)) or 0) < now
  if (live or is_away) and look.slots > 0 then step_aside(occurrence.workflow, occurrence.place) end
  return live or worker
end

local function consider(look, occurrence)
  local key, so_far = P .. 'occurrence:' .. occurrence.place, nil
  if occurrence.expires ~= '' then look_again(look, occurrence.expires + 1) end
  if look.held_since then -- The wait for a worker has stood still since then.
    occurrence.since = math.min(now, occurrence.since + now - look.held_since)
    call('HSET', key, 'since', occurrence.since)
  end
  if look.cause then
    if not look.patience then return end
    -- With no worker it starts once max_wait is used up, so that the step fails and names its need.
    local gives_up = math.max(occurrence.since + look.patience, calm_at)
    if now < gives_up then return look_again(look, gives_up) end
    so_far = now - occurrence.since
  end
  if waits_for_previous(look, occurrence) or look.slots <= 0 then return end
  if free_for_occurrence(look.workflow, occurrence.slot_key) <= (look.keys[occurrence.slot_key] or 0) then return end
  if not may_start(look.workflow) then return end
  if tonumber(occurrence.leases) > 0 then
    look.halted = true
    if #leased > 0 then return end
  end
  so_far = so_far or waited(occurrence, look.workflow)
  call('HSET', key, 'holder', token, 'lease_until', now + setting('periods.occurrence_lease'),
    'leases', occurrence.leases + 1, 'waited', so_far)
  hand_over(look, occurrence, so_far)
end

local function visit(look, place)
  local occurrence = occurrence_of(place)
  effort_left = effort_left - 1
  if look.workflow.bundle and occurrence.holder == token and tonumber(occurrence.lease_until) > now then
    if not occurrence.waited then return look_again(look, tonumber(occurrence.lease_until)) end
    look.halted = tonumber(occurrence.leases) > 1
    return hand_over(look, occurrence, occurrence.waited)
  end
  local reason = reason_to_skip(occurrence, look.workflow)
  if not reason then return consider(look, occurrence) end
  skip(occurrence, reason)
  if not vacate(occurrence, occurrence.since) then return end
  if effort_left > 0 then return visit(look, place) end
  look.halted = true
end

local function look_at(name, schedule)
  local workflow, key, line = workflow_of(name), P .. 'workflow:' .. name, P .. 'places:' .. name
  local before = fields_of(key, 'awaits', 'review_at', 'looked_at')
  local review_at = not before.awaits and tonumber(before.review_at) or 0
  rejoin_line(name)
  seat_waiters(workflow)
  local look = { workflow = workflow, slots = free_slots(workflow), starting = {}, keys = {} }
  look.next, look.held_since = now + LONGEST_REST, before.awaits == 'hold' and before.looked_at
  look.cause, look.patience = obstacle(workflow)
  if look.patience then look_again(look, next_opening(workflow)) end
  for _, place in ipairs(call('ZRANGE', line, 0, -1)) do
    if look.slots <= 0 and review_at > now then
      look_again(look, review_at)
      break
    end
    visit(look, place)
    if look.halted then
      look.next, effort_left = now, 0
      break
    end
  end
  seat_waiters(workflow)
  local remain = call('EXISTS', line) == 1
  await(name, remain and look.cause)
  if not remain then return call('ZREM', schedule, name) end
  call('HSET', key, 'review_at', look.next, 'looked_at', now)
  call('ZADD', schedule, look.unfinished and now or look.next, name)
end

local function serve(partition)
  local key, schedule = P .. 'partition:' .. partition, P .. 'occurrences:' .. partition
  local stored = fields_of(key, 'holder', 'looker')
  if stored.holder ~= token then return end
  if stored.looker ~= token then -- The leases of the holder before are void.
    call('HSET', key, 'looker', token)
    call('ZUNIONSTORE', schedule, 1, schedule, 'WEIGHTS', 0)
  end
  for _, name in ipairs(call('ZRANGEBYSCORE', schedule, '-inf', now, 'LIMIT', 0, effort_left)) do
    look_at(name, schedule)
    effort_left = effort_left - 1
    if effort_left <= 0 then return end
  end
end

wake_awaiting(effort_left)
for _, name in ipairs(all_paused() and {} or call('SRANDMEMBER', P .. 'counted', MOST_LEASES)) do
  if effort_left > 0 then effort_left = effort_left - 1 - settle_fires(name) end
end
for index = 2, #ARGV do
  if effort_left > 0 then serve(ARGV[index]) end
end
if ARGV[2] and (effort_left <= 0 or (not all_paused() and call('EXISTS', P .. 'counted') == 1)) then
  tell_coordinator(ARGV[2])
end
return leased
