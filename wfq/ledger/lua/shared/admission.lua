-- Admission: the one way in for a run, whatever its source.
--
-- A workflow's slots go to whoever has waited longest, be it a queued run or a waiting occurrence.
-- An occurrence that no live worker could start holds up nobody, nor does one that lacks memory.
-- A delayed run is in the queue from the first, under the time at which it will join the line.
-- With a concurrency_key a run needs two slots: one of its key's, and one of ceilings.keyed_runs.
--@use budgets
--@use looks
--@use members
--@use memory
--@use names
--@use pacing
--@use slot_keys

local function workflow_of(name)
  local workflow = fields_of(P .. 'workflow:' .. name,
    'bundle', 'partition', 'enabled', 'paused', 'max_runs', 'queue_size', 'first_steps', 'budget',
    'renamed_to', 'hold', 'catching_up', 'pace', 'turn', 'key_rule', 'scopes')
  workflow.name, workflow.key_rule = name, workflow.key_rule ~= '' and workflow.key_rule
  return workflow
end

local function paused_by_name(workflow) return workflow.enabled == '0' or workflow.paused end

local function free_slots(workflow)
  local slots = workflow.key_rule and setting('ceilings.keyed_runs') or workflow.max_runs
  return slots - call('SCARD', P .. 'active:' .. workflow.name)
end

-- The first steps that no live worker can take, each as {queue, max_wait}.
local function unserved_first_steps(workflow)
  local unserved = {}
  for _, step in ipairs(cjson.decode(workflow.first_steps or '[]')) do
    if not has_worker(step.queue) then table.insert(unserved, step) end
  end
  return unserved
end

-- Of the workflow's slots, and of this key's.
local function slots_kept_for_occurrences(workflow, waiting_since, key)
  local places = P .. 'places:' .. workflow.name
  local older = call('ZCOUNT', places, '-inf', waiting_since)
  if older == 0 or #unserved_first_steps(workflow) > 0 or memory_is_full() then return 0, 0 end
  if not workflow.key_rule then return older, 0 end
  local kept, wanted = 0, {}
  for _, place in ipairs(call('ZRANGEBYSCORE', places, '-inf', waiting_since)) do
    local own = call('HGET', P .. 'occurrence:' .. place, 'slot_key') or ''
    wanted[own] = (wanted[own] or 0) + 1
    if own == '' or wanted[own] <= free_for_key(workflow, own) then kept = kept + 1 end
  end
  return kept, wanted[key] or 0
end

-- The slots that an occurrence's key has free. One whose key is not known yet may ask for its run.
local function free_for_occurrence(workflow, key)
  if not workflow.key_rule then return math.huge end
  if is_rekeying(workflow) then return 0 end
  return is_current(workflow, key) and free_for_key(workflow, key) or math.huge
end

local function has_slot_for(workflow, waiting_since)
  return free_slots(workflow) > slots_kept_for_occurrences(workflow, waiting_since)
end

local function seat(workflow, run, ...)
  note(workflow, 'turn', false)
  call('SADD', P .. 'active:' .. workflow.name, run)
  append_event(workflow.partition, 'admitted', 'run', run, ...)
end

-- Only keys with a free slot are looked at, and only one that an occurrence waits for is passed over.
local function seat_by_key(workflow)
  local queued, passed = P .. 'queued:' .. workflow.name, 0
  while not is_rekeying(workflow) do
    local key, since = unpack(call('ZRANGE', P .. 'key-heads:' .. workflow.name, passed, passed, 'WITHSCORES'))
    if not key or tonumber(since) > now_us then
      if workflow.catching_up and call('ZCOUNT', queued, '-inf', now_us) == 0 then
        note(workflow, 'catching_up', false)
      end
      return key and wake_at(workflow, since)
    end
    local kept, kept_of_key = slots_kept_for_occurrences(workflow, since, key)
    if hold_back(workflow) or free_slots(workflow) <= kept then return end
    if kept_of_key > 0 and free_for_key(workflow, key) <= kept_of_key then
      passed = passed + 1
    elseif may_start(workflow) then
      local run = promote(workflow, key)
      call('ZREM', queued, run)
      seat(workflow, run)
    else
      return
    end
  end
end

local function seat_waiters(workflow)
  if workflow.key_rule then return seat_by_key(workflow) end
  local queued = P .. 'queued:' .. workflow.name
  while true do
    local run, since = unpack(call('ZRANGE', queued, 0, 0, 'WITHSCORES'))
    if not run or tonumber(since) > now_us then
      if workflow.catching_up and has_slot_for(workflow, now_us) then note(workflow, 'catching_up', false) end
      return run and wake_at(workflow, since)
    end
    if hold_back(workflow) or not has_slot_for(workflow, since) or not may_start(workflow) then return end
    call('ZREM', queued, run)
    seat(workflow, run)
  end
end

-- For a run that has ended, whether it had a slot or waited for one.
local function dismiss(workflow, run)
  call('SREM', P .. 'active:' .. workflow.name, run)
  call('ZREM', P .. 'queued:' .. workflow.name, run)
  if workflow.key_rule then strike_off(workflow, run) end
  seat_waiters(workflow)
end

-- For when a hold may have ended, or a time has come.
local function wake(workflow)
  seat_waiters(workflow)
  review(workflow.name)
end

local function wake_all()
  for _, name in ipairs(call('SMEMBERS', P .. 'workflows')) do
    if call('EXISTS', P .. 'queued:' .. name, P .. 'places:' .. name) > 0 then wake(workflow_of(name)) end
  end
end

local function use_key_of(workflow, run, delay)
  local life = not run.keep_key and setting('retention.keys') + (delay or 0) or nil
  use_key(workflow.name, run.key, run.id, run.fingerprint, life)
end

local function places_for(workflow, size)
  local places = size or setting('ceilings.queue_size')
  return (workflow.catching_up or workflow.pace) and math.max(places, setting('ceilings.held_runs')) or places
end

-- queue_size is for each key, and the ceiling for all together. A `patient` run would otherwise wait
-- at the head of a list that other keys share, so only the ceiling counts for it.
local function room_for_key(workflow, run, size, waiting)
  local key, held = run.slot_key, hold_back(workflow)
  local is_known = is_current(workflow, key) and not is_rekeying(workflow)
  if is_known then
    local kept, kept_of_key = slots_kept_for_occurrences(workflow, now_us, key)
    local ahead, spare = waiting_for_key(workflow, key), free_for_key(workflow, key) - kept_of_key
    local others = call('ZCOUNT', P .. 'key-heads:' .. workflow.name, '-inf', now_us)
    if not held and ahead == 0 and spare > 0 and free_slots(workflow) > kept + others
      and not (workflow.pace and others > 0) and may_start(workflow) then
      return 'seat'
    end
    if not run.patient and ahead >= places_for(workflow, size) + math.max(0, spare) then return 'busy' end
  end
  return waiting < places_for(workflow) and 'wait' or 'busy'
end

-- 'seat', 'wait', or why there is no room: 'busy', or for a delayed run, 'crowded'.
local function room_for(workflow, run, joins_at)
  local queued = P .. 'queued:' .. workflow.name
  if run.is_occurrence then
    local has_slot = free_slots(workflow) > 0 and free_for_occurrence(workflow, run.slot_key) > 0
    return has_slot and may_start(workflow) and 'seat' or 'busy'
  end
  local waiting = call('ZCOUNT', queued, '-inf', now_us)
  if joins_at > now_us then
    return call('ZCARD', queued) - waiting < setting('ceilings.delayed_runs') and 'wait' or 'crowded'
  end
  local size = tonumber(workflow.queue_size) or (run.if_dropped and 0)
  if workflow.key_rule then return room_for_key(workflow, run, size, waiting) end
  local held = hold_back(workflow)
  if not held and waiting == 0 and has_slot_for(workflow, now_us) and may_start(workflow) then
    return 'seat'
  end
  local places = places_for(workflow, size)
  if waiting < places then return 'wait' end
  -- Delayed runs whose time has just come may be in line though slots are free.
  local spare = free_slots(workflow) - slots_kept_for_occurrences(workflow, now_us)
  return not held and waiting < places + spare and 'wait' or 'busy'
end

-- Checks duplicate, paused, budget, memory and room, in that order, then stores the key and the run.
-- Returns 'accepted'; 'duplicate', or with `same_input` 'conflict', and the first run's id; or
-- 'too_far', 'all_paused', 'paused', 'budget', 'full', 'busy' or 'crowded'. A refusal stores nothing.
-- A run with `if_dropped` is an event's or a link's. Nobody will ask for it again, so the pause of the
-- whole fleet keeps it.
local function admit(workflow, run)
  local first, _, fingerprint = user_of(workflow.name, run.key)
  if first == run.id then return 'accepted', first end
  if first then
    local differs = run.same_input and fingerprint ~= '' and fingerprint ~= run.fingerprint
    return differs and 'conflict' or 'duplicate', first
  end
  local delay = math.max(0, (run.start_at or 0) - now)
  if delay > setting('ceilings.delay_days') * 86400000 then return 'too_far' end
  if all_paused() and not (run.if_dropped or run.is_delivery) then return 'all_paused' end
  if paused_by_name(workflow) and not run.despite_pause then return 'paused' end
  if has_spent(workflow.name, workflow.budget) then return 'budget' end
  if memory_is_full() then return 'full' end
  local joins_at = delay > 0 and run.start_at * 1000 or now_us
  local room = room_for(workflow, run, joins_at)
  if room ~= 'seat' and room ~= 'wait' then return room end

  use_key_of(workflow, run, delay)
  call('HSET', P .. 'run:' .. run.id, 'origin', run.origin, 'input', run.input,
    'partition', workflow.partition, 'accepted_at', now)
  call('ZADD', P .. 'run-ids', 0, run.id)
  if room == 'seat' and run.is_whole and #run.input < 4096 then
    seat(workflow, run.id, 'origin', run.origin, 'input', run.input) -- which saves a coordinator a read
  elseif room == 'seat' then
    seat(workflow, run.id)
  else
    call('ZADD', P .. 'queued:' .. workflow.name, joins_at, run.id)
    if delay > 0 then wake_at(workflow, joins_at) end
  end
  if workflow.key_rule then
    enter(workflow, room == 'seat' and 'key-holders:' or 'key-lines:', run.id, run.slot_key, joins_at, now_us)
  end
  now_us = now_us + 1 -- so that the runs of one script keep their order in the queue
  return 'accepted', run.id
end
