--@use members
--@use attempts
--@use replicas

-- The same token gets the same answer; any other gets nothing. Gives the lease, how many replicas
-- must confirm the claim, the job and its input. Follow it with `serve_lines`.
local function claim(id, token, worker)
  local attempt = part_of_attempt(id, 'queue', 'safe', 'stage', 'crowd', 'ticket', 'job', 'input')
  local repeated = attempt.held and attempt.token == token
  local is_offered = attempt.state == 'pending' and not attempt.stage
  if not repeated and not (is_offered and takes(worker, attempt.queue)) then return false end

  local replicas, cut_off = 0, false
  if attempt.safe == '0' then replicas, cut_off = replicas_to_confirm() end
  -- Left unclaimed, it holds no slot and its hint is sent again.
  if cut_off and not repeated then return false end

  if attempt.limits and not repeated and not take_places(attempt) then
    return_to_line(attempt)
    return false
  end

  local lease = setting('periods.attempt_lease')
  call('HSET', attempt.key, 'state', 'claimed', 'token', token, 'worker', worker.name,
    'incarnation', worker.incarnation, 'claimed_at', now, 'lease_until', now + lease)
  call('ZREM', P .. 'unclaimed:' .. attempt.queue, id)
  judge_at(attempt, now + lease)
  if not repeated then stop_waiting(attempt) end
  return { lease, replicas, attempt.job, attempt.input }
end
