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

local function attempt_of(id, ...)
  local attempt = fields_of(P .. 'attempt:' .. id, 'state', 'partition', 'queue', 'safe',
    'timeout', 'max_wait', 'dispatched_at', 'token', 'worker', 'incarnation', 'claimed_at',
    'lease_until', 'unknown_until', 'limits', 'crowd', 'stage', 'ticket', ...)
  attempt.id, attempt.key = id, P .. 'attempt:' .. id
  attempt.held = attempt.state == 'claimed' or attempt.state == 'unknown'
  return attempt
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
