-- A coordinator may not yet have acted on a stop or a deadline, of the run or of one that waits for it.
-- Gives 'stopped', 'timed_out' or nil.
local function ending_of(run)
  local stored = fields_of(P .. 'run:' .. run, 'origin', 'partition', 'stop_asked', 'deadline_fired')
  if not stored.origin then return nil end
  if stored.stop_asked then return 'stopped' end
  local deadline = call('ZSCORE', P .. 'timers:' .. stored.partition, 'run:' .. run .. ':deadline')
  if stored.deadline_fired or deadline and tonumber(deadline) <= now then return 'timed_out' end
  local origin = cjson.decode(stored.origin)
  return origin.parent_step and ending_of(origin.parent_run)
end
