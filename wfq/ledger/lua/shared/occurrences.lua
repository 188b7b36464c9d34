-- Waiting places. An occurrence that enters one leaves as a run or as a skip row.
--
-- Only the first in a place, `occurrence:<place>`, can be leased, and it has a turn among the
-- workflow's waiters. Any others are in `behind:<place>`, in order. The last gives way to a newer
-- one unless either has the policy `queue`.
--@use admission
--@use series

local function has_expired(occurrence) return (tonumber(occurrence.expires) or math.huge) < now end

local function paused_alone(trigger) return call('HEXISTS', P .. 'trigger:' .. trigger, 'paused') == 1 end

local function occurrence_of(place)
  local occurrence = fields_of(P .. 'occurrence:' .. place, 'workflow', 'trigger', 'type', 'key',
    'at', 'expires', 'overlap', 'series', 'arrived', 'turn', 'since', 'leases', 'holder',
    'lease_until', 'waited', 'slot_key')
  occurrence.place = place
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

local function put_first(new, since, leases)
  call('HSET', P .. 'occurrence:' .. new.place, 'workflow', new.workflow, 'trigger', new.trigger,
    'type', new.type, 'key', new.key, 'at', new.at, 'expires', new.expires or '',
    'overlap', new.overlap, 'series', new.series, 'input', new.input, 'arrived', new.arrived,
    'turn', new.turn, 'since', since, 'leases', leases, 'holder', '', 'slot_key', new.slot_key or '')
  call('ZADD', P .. 'places:' .. new.workflow, new.turn, new.place)
end

-- The next in the place, if any, moves up, and its wait for a worker counts from `since`.
local function vacate(occurrence, since)
  local name, place = occurrence.workflow, occurrence.place
  call('DEL', P .. 'occurrence:' .. place)
  call('ZREM', P .. 'places:' .. name, place)
  local follower = call('LPOP', P .. 'behind:' .. place)
  if not follower then return false end
  call('HINCRBY', P .. 'workflow:' .. name, 'behind', -1)
  put_first(cjson.decode(follower), since, 0)
  return true
end

local function series_of(workflow, new)
  return scopes_of(workflow.name)[1] .. ':' .. new.into_digest
end

local function would_overlap(workflow, new)
  local series = series_of(workflow, new)
  local key_is_busy = is_current(workflow, new.slot_key) and free_for_key(workflow, new.slot_key) <= 0
  return free_slots(workflow) <= 0 or key_is_busy or has_live_run(series) or still_cutting(series)
end

-- `new` is an Offer, with its `workflow` and `trigger`. One that is `overdue` was counted under a
-- pause, so what runs now says nothing of whether it overlapped.
local function offer(workflow, new)
  local first, behind = occurrence_of(new.place), P .. 'behind:' .. new.place
  local followers = call('LLEN', behind)
  local last = followers > 0 and cjson.decode(call('LINDEX', behind, -1)) or first
  if last.key == new.key or first.key == new.key or user_of(workflow.name, new.key) then return end
  if paused_by_name(workflow) or paused_alone(new.trigger) then return skip(new, 'paused') end
  if new.overlap == 'skip_if_running' and not new.overdue and would_overlap(workflow, new) then
    return skip(new, 'still_running')
  end
  local replaces = last.key and last.overlap ~= 'queue' and new.overlap ~= 'queue'
  if replaces and tonumber(last.at) > new.at then return skip(new, 'superseded') end
  local room = setting('schedules.max_waiting') + new.extra_room
  if new.overlap == 'queue' and first.key and 1 + followers >= room then
    return skip(new, 'queue_full')
  end

  -- Text, because cjson would round it. The turn, the wait and the count of leases carry over from
  -- an occurrence that is superseded.
  new.arrived, new.series = string.format('%d', now_us), series_of(workflow, new)
  now_us = now_us + 1
  new.turn = replaces and last.turn or new.arrived
  if replaces then skip(last, has_expired(last) and 'outside_grace' or 'superseded') end
  if not first.key or (replaces and followers == 0) then
    put_first(new, first.since or now, first.leases or 0)
    review(workflow.name)
  elseif replaces then
    call('LSET', behind, -1, cjson.encode(new))
  else
    call('RPUSH', behind, cjson.encode(new))
    call('HINCRBY', P .. 'workflow:' .. workflow.name, 'behind', 1)
  end
end
