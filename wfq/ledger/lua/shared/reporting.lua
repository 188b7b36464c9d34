--@use attempts

-- Gives 'recorded'; 'late' if the attempt had been given up and the report is only kept for a person
-- to read; or 'stale' if nothing changed. Follow it with `serve_lines`.
local function report(id, token, fate, output, cause, stderr, details)
  local attempt = part_of_attempt(id, 'worker', 'claimed_at')
  if attempt.token ~= token then return 'stale' end
  if attempt.held then
    end_attempt(attempt, fate, 'output', output, 'error', cause, 'stderr', stderr, 'details', details)
    return 'recorded'
  end

  if attempt.limits then give_places_back(attempt) end
  call('DEL', attempt.key)
  local run, instance = string.match(id, '^(.-):(.*):')
  if fate == 'lost' or call('EXISTS', P .. 'run:' .. run) == 0 then return 'stale' end
  local said = { status = fate, worker = attempt.worker, at = now, error = cause }
  call('HSET', P .. 'run:' .. run,
    'late:' .. instance, cjson.encode(said), 'late-output:' .. instance, output)
  return 'late'
end
