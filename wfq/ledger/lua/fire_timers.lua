-- Judges the attempts and fires the timers that are due in these partitions. Returns Redis's time
-- and when the next is due. Once a beat, it also looks at Redis's memory and replicas, and at
-- every limit's lines.
--@use admission
--@use members
--@use attempts
--@use memory
--@use replicas
local MOST = 500
timers_are_firing = true
local back_at = feel_pulse()
local calm_until = back_at + setting('periods.attempt_lease')

local function too_soon(since)
  return now < calm_until and tonumber(since) < back_at
end

-- A new process has taken the worker's name, so the one that claimed the attempt is gone.
local function dropped(attempt)
  local worker = details_of('worker', attempt.worker)
  return worker and worker.incarnation ~= attempt.incarnation
end

-- The event's error names the limits, if it was they that kept the attempt waiting.
local function expire(attempt)
  local limits = attempt.stage and attempt.limits and has_worker(attempt.queue) and attempt.limits
  end_pending(attempt, 'expired', 'error', limits or '')
end

local function judge(attempt)
  if too_soon(attempt.dispatched_at) then return judge_at(attempt, calm_until) end
  if attempt.state == 'pending' then return expire(attempt) end
  if attempt.state == 'claimed' then
    if tonumber(attempt.lease_until) > now then return judge_at(attempt, attempt.lease_until) end
    if attempt.safe == '1' then return end_held(attempt, 'lost') end
    attempt.unknown_until = attempt.claimed_at + attempt.timeout
    if needs_of(attempt.queue) ~= 'general' then
      attempt.unknown_until = now + (tonumber(attempt.max_wait) or setting('periods.max_wait'))
    end
    call('HSET', attempt.key, 'state', 'unknown', 'unknown_until', attempt.unknown_until)
  end
  if tonumber(attempt.unknown_until) <= now or dropped(attempt) then
    return end_held(attempt, 'lost')
  end
  judge_at(attempt, math.min(attempt.unknown_until, now + beat()))
end

local function fire(partition, member)
  local timers = P .. 'timers:' .. partition
  call('ZREM', timers, member)
  local id = string.match(member, '^attempt:(.*)')
  if id then
    local attempt = attempt_of(id)
    return (attempt.held or attempt.state == 'pending') and judge(attempt)
  end
  local workflow = string.match(member, '^wake:(.*)')
  if workflow then return wake(workflow_of(workflow)) end
  local run, timer = string.match(member, '^run:(.-):(.*)')
  local accepted_at = timer == 'deadline' and call('HGET', P .. 'run:' .. run, 'accepted_at')
  if accepted_at then
    if too_soon(accepted_at) then return call('ZADD', timers, calm_until, member) end
    call('HSET', P .. 'run:' .. run, 'deadline_fired', now) -- for `ending_of`, now that the timer is gone
  end
  append_event(partition, 'timer', 'run', run, 'timer', timer)
end

local is_new_beat = math.abs(now - (call('HGET', P .. 'meta', 'looked_at') or 0)) >= beat()
if is_new_beat then
  call('HSET', P .. 'meta', 'looked_at', now)
  memory_is_full()
  replicas_to_confirm()
end

local next_due = now + beat()
for _, partition in ipairs(ARGV) do
  local timers = P .. 'timers:' .. partition
  for _, member in ipairs(call('ZRANGEBYSCORE', timers, '-inf', now, 'LIMIT', 0, MOST)) do
    fire(partition, member)
  end
  local first = call('ZRANGE', timers, 0, 0, 'WITHSCORES')[2]
  if first then next_due = math.min(next_due, first) end
end
serve_lines(is_new_beat)
return { now, next_due }
