-- Runs take turns. A *crowd* is the pending attempts of a root run and its children that are bound
-- for one queue by way of the same limits. Only its first few are in that queue or line. The rest
-- wait at the stage `crowd`, and as one of the few is claimed or ends, the next joins at the back.
--@use hints
--@use limit_lines

local CROWD_FRONT = 4 -- commits.py has the same figure

local function step_forward(attempt, hint)
  if attempt.limits then return join_line(attempt) end
  send_hint(attempt.id, attempt.queue, hint)
end

-- A queue's depth includes these. Those that cite limits are counted in their line.
local function count_crowded(attempt, change)
  if not attempt.limits then call('HINCRBY', P .. 'hints:' .. attempt.queue, 'crowded', change) end
end

local function begin_waiting(attempt, hint)
  if attempt.limits then call('HINCRBY', P .. 'limit-lines', line_of(attempt), 1) end
  if not attempt.crowd or call('HINCRBY', P .. 'crowds', attempt.crowd, 1) <= CROWD_FRONT then
    return step_forward(attempt, hint)
  end
  call('HSET', attempt.key, 'stage', 'crowd')
  call('ZADD', P .. 'crowd:' .. attempt.crowd, call('HINCRBY', P .. 'meta', 'tickets', 1), attempt.id)
  count_crowded(attempt, 1)
end

local function stop_waiting(attempt)
  if attempt.limits then leave_line(attempt) end
  if not attempt.crowd then return end
  local left, crowd = call('HINCRBY', P .. 'crowds', attempt.crowd, -1), P .. 'crowd:' .. attempt.crowd
  if left <= 0 then call('HDEL', P .. 'crowds', attempt.crowd) end
  if left < CROWD_FRONT then return end
  count_crowded(attempt, -1)
  if attempt.stage == 'crowd' then return call('ZREM', crowd, attempt.id) end
  local id = call('ZPOPMIN', crowd)[1]
  local successor = { id = id, key = P .. 'attempt:' .. id, queue = attempt.queue, limits = attempt.limits }
  call('HDEL', successor.key, 'stage')
  step_forward(successor)
end
