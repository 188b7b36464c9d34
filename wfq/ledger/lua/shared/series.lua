-- A series is the runs that a workflow's time triggers with the same `into` have started. They are
-- one another's previous runs, and no other run is ever waited for or stopped by an overlap policy.
--
-- A stopped run ends at once, but its steps end only when their workers hear of it. So an unsafe
-- step that was cut off keeps its series busy until its worker reports.
--@use looks
--@use members

local function join_series(series, run)
  call('HSET', P .. 'run:' .. run, 'series', series)
  call('ZADD', P .. 'series:' .. series, now_us, run)
end

-- For every run that ends, before its slot is given away or its values go.
local function leave_series(name, run)
  local series = call('HGET', P .. 'run:' .. run, 'series')
  if series then call('ZREM', P .. 'series:' .. series, run) end
  while name do
    rejoin_line(name)
    glance_at(name)
    name = series and call('HGET', P .. 'workflow:' .. name, 'renamed_to')
  end
end

local function time_to_die() return 5 * beat() end

-- A worker that never reports is waited for as long as one that was lost in mid-step.
local function note_cut(attempt)
  if attempt.safe == '1' then return end
  local run = string.match(attempt.id, '^[^:]+')
  local root = cjson.decode(call('HGET', P .. 'run:' .. run, 'origin') or '{}').root_run
  local series = call('HGET', P .. 'run:' .. (type(root) == 'string' and root or run), 'series')
  if not series then return end
  local ends = math.max(now, attempt.claimed_at + attempt.timeout)
  if needs_of(attempt.queue) ~= 'general' then
    ends = now + (tonumber(attempt.max_wait) or setting('periods.max_wait'))
  end
  local key, cut = P .. 'cut:' .. series, { worker = attempt.worker, by = attempt.incarnation }
  cut.ends = ends + time_to_die()
  call('HSET', key, attempt.id, cjson.encode(cut))
  call('PEXPIREAT', key, math.max(cut.ends, call('PEXPIRETIME', key)))
end

-- A worker on which an unsafe step of the series may still be running.
local function still_cutting(series)
  local key = P .. 'cut:' .. series
  local cuts = call('HGETALL', key)
  for index = 1, #cuts, 2 do
    local id, cut = cuts[index], cjson.decode(cuts[index + 1])
    local worker = details_of('worker', cut.worker)
    if worker and worker.incarnation ~= cut.by then -- It was restarted, and its steps die with it.
      cut.ends = math.min(cut.ends, now + time_to_die())
      call('HSET', key, id, cjson.encode(cut))
    end
    if cut.ends > now and call('EXISTS', P .. 'attempt:' .. id) == 1 then return cut.worker end
    call('HDEL', key, id)
  end
end

local function has_live_run(series) return call('EXISTS', P .. 'series:' .. series) == 1 end

-- A run that started after the occurrence came due had waited longer, and is left to finish.
local function stop_previous(occurrence)
  local live = P .. 'series:' .. occurrence.series
  for _, run in ipairs(call('ZRANGEBYSCORE', live, '-inf', occurrence.arrived)) do
    if call('HSETNX', P .. 'run:' .. run, 'stop_asked', now) == 1 then
      append_event(call('HGET', P .. 'run:' .. run, 'partition'), 'stop', 'run', run,
        'successor', occurrence.key)
    end
  end
end
