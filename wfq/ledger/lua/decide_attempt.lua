-- A person decides a parked attempt. Returns 'recorded'; 'decided' if another came first;
-- 'expired', 'stopped' or 'timed_out' if it comes too late; or 'gone'.
--@use attempts
--@use endings
local id, receipt, output, stderr, details, decision, entry, alias = unpack(ARGV)
-- The record outlasts the decision, for a repeat and for the next person. Then the run's state tells.
local DECIDED_LIFE = 600000

local attempt, run = attempt_of(id), string.match(id, '^(.-):')
if attempt.state == 'decided' then
  return call('HGET', attempt.key, 'receipt') == receipt and 'recorded' or 'decided'
end
if attempt.state ~= 'pending' or attempt.queue ~= PEOPLE then return 'gone' end
local ending = ending_of(run)
if ending then return ending end
if now >= attempt.dispatched_at + (tonumber(attempt.max_wait) or math.huge) then
  end_pending(attempt, 'expired')
  return 'expired'
end

unpark(attempt)
attempt.claimed_at = attempt.dispatched_at
end_attempt(attempt, 'succeeded', 'output', output, 'stderr', stderr, 'details', details)
call('HSET', attempt.key, 'state', 'decided', 'receipt', receipt, 'decision', decision)
call('PEXPIRE', attempt.key, DECIDED_LIFE)
if alias ~= '' then call('SET', P .. 'decided:' .. alias .. ':' .. receipt, id, 'PX', DECIDED_LIFE) end
call('RPUSH', P .. 'history:' .. run, entry)
return 'recorded'
