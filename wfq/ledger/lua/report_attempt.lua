-- A worker says how its attempt ended. Returns 'recorded'; 'late' if the attempt had been given up
-- and the report is only kept for a person to read; or 'stale' if nothing changed.
--@use attempts
local id, token, fate, output, cause, stderr, details = unpack(ARGV)

local attempt = attempt_of(id)
if attempt.token ~= token then return 'stale' end
if attempt.held then
  end_attempt(attempt, fate, 'output', output, 'error', cause, 'stderr', stderr, 'details', details)
  serve_lines()
  return 'recorded'
end

if attempt.limits then give_places_back(attempt) end
serve_lines()
call('DEL', attempt.key)
local run, instance = string.match(id, '^(.-):(.*):')
if fate == 'lost' or call('EXISTS', P .. 'run:' .. run) == 0 then return 'stale' end
local report = { status = fate, worker = attempt.worker, at = now, error = cause }
call('HSET', P .. 'run:' .. run,
  'late:' .. instance, cjson.encode(report), 'late-output:' .. instance, output)
return 'late'
