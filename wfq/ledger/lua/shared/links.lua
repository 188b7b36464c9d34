-- Links: what a run that has ended owes to the workflows that follow it with an `after` trigger.
--
-- The run's final commit copies its end to `handover:<run>` and puts its id in `links:<follower>`.
-- It leaves that list in the write that admits, drops or skips the follower's run, and in no other.
--@use names

-- After a rename, a follower knows the old name until it is deployed again.
local function hand_over(upstream, run, status, confidential)
  local names, owed, count = aliases_of(upstream), {}, 0
  for _, name in ipairs(names) do
    for _, follower in ipairs(call('SMEMBERS', P .. 'listeners:after:' .. name)) do
      local workflow = fields_of(P .. 'workflow:' .. follower, 'partition', 'follows')
      local wanted = string.find(workflow.follows or '', '"' .. name .. ':' .. status .. '"', 1, true)
      if wanted and not owed[follower] then
        owed[follower], count = true, count + 1
        call('RPUSH', P .. 'links:' .. follower, run)
        call('SADD', P .. 'followers', follower)
        if workflow.partition then append_event(workflow.partition, 'link') end
      end
    end
  end
  if count == 0 then return end
  -- A copy, since the run's own values may go before a coordinator comes to it.
  local ended = fields_of(P .. 'run:' .. run, 'origin', 'progress')
  call('HSET', P .. 'handover:' .. run, 'origin', ended.origin or '', 'progress', ended.progress,
    'names', table.concat(names, ' '), 'confidential', confidential, 'owed', count, 'at', now)
end
