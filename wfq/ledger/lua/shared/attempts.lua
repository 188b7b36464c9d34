-- The attempt's record decides every race between a claim, a report, a lapse, max_wait and a stop.
--
--   pending --claim--> claimed <--renew-- unknown      (unknown: an unsafe step's lease lapsed)
--
-- Whoever moves the record out of these three states appends the attempt's one event. The record
-- is then deleted, or stays as `closed` where a late report would still be worth keeping.
--
-- A pending attempt with a `stage` has no hint yet, and cannot be claimed. A script that may end one
-- that cites limits ends with `serve_lines`.
--@use crowds

local PEOPLE = 'people' -- the queue of a human step: see approvals.lua
local EVENTS = 'events' -- and of a step that waits for an event: see waits.lua

-- Only the fields that are named, and the four that every use of it needs.
local function part_of_attempt(id, ...)
  local key = P .. 'attempt:' .. id
  local found = call('HMGET', key, 'state', 'partition', 'token', 'limits', ...)
  local attempt = { id = id, key = key, held = found[1] == 'claimed' or found[1] == 'unknown',
    state = found[1], partition = found[2], token = found[3], limits = found[4] }
  for index, name in ipairs({ ... }) do attempt[name] = found[4 + index] end
  return attempt
end

local function attempt_of(id)
  return part_of_attempt(id, 'queue', 'safe', 'timeout', 'max_wait', 'dispatched_at', 'worker',
    'incarnation', 'claimed_at', 'lease_until', 'unknown_until', 'crowd', 'stage', 'ticket')
end

local function judge_at(attempt, instant)
  call('ZADD', P .. 'timers:' .. attempt.partition, instant, 'attempt:' .. attempt.id)
end

local function end_attempt(attempt, fate, ...)
  if attempt.held and attempt.limits then give_places_back(attempt) end
  call('DEL', attempt.key)
  call('ZREM', P .. 'timers:' .. attempt.partition, 'attempt:' .. attempt.id)
  append_event(attempt.partition, 'attempt', 'attempt', attempt.id, 'fate', fate,
    'worker', attempt.worker or '', 'claimed_at', attempt.claimed_at or '', ...)
end

local function unpark(attempt)
  call('ZREM', P .. 'approvals', attempt.id)
  call('ZREM', P .. 'approvals:' .. call('HGET', attempt.key, 'workflow'), attempt.id)
end

local function unlisten(attempt)
  call('SREM', P .. 'waits:' .. call('HGET', attempt.key, 'topic'), attempt.id)
  call('SREM', P .. 'waits-in:' .. call('HGET', attempt.key, 'workflow'), attempt.id)
end

local function unqueue(attempt)
  if not attempt.stage then take_hint_back(attempt) end
  stop_waiting(attempt)
end

local function end_pending(attempt, fate, ...)
  local leave = attempt.queue == PEOPLE and unpark or attempt.queue == EVENTS and unlisten or unqueue
  leave(attempt)
  end_attempt(attempt, fate, ...)
end

local function end_held(attempt, fate)
  end_attempt(attempt, fate)
  if attempt.safe == '0' or fate == 'cut' then
    call('HSET', attempt.key, 'state', 'closed', 'token', attempt.token, 'worker', attempt.worker)
    call('PEXPIRE', attempt.key, setting('retention.failed_values'))
  end
  if attempt.limits and fate == 'cut' then
    call('HSET', attempt.key, 'limits', attempt.limits)
    keep_places_while_cut(attempt)
  end
end
