-- Attempts that cite limits wait, with no hint, in the line for their set of limits and their queue.
-- Tickets order them across lines. One is *called*, by sending its hint, when its claim would pass.
--
-- A call always counts against lines on the same queue, which therefore keep their order and send
-- no hint in vain. Against other queues it is *kept* only for a while, and only while its own has a
-- worker. One whose place went to another returns to the front, and is next kept twice as long.
--@use hints
--@use limits
--@use members

local function line_of(attempt) return attempt.limits .. ' ' .. attempt.queue end

local function join_line(attempt)
  local ticket = attempt.ticket or call('HINCRBY', P .. 'meta', 'tickets', 1)
  call('HSET', attempt.key, 'stage', 'line', 'ticket', ticket)
  call('ZADD', P .. 'limit-line:' .. line_of(attempt), ticket, attempt.id)
  stir_limits(attempt.limits)
end

local function return_to_line(attempt)
  call('ZREM', P .. 'unclaimed:' .. attempt.queue, attempt.id)
  call('ZREM', P .. 'limit-calls:' .. line_of(attempt), attempt.id)
  call('HINCRBY', attempt.key, 'returns', 1)
  join_line(attempt)
end

-- It is no longer pending. `limit-lines` counts those that are, whatever their stage.
local function leave_line(attempt)
  local line = line_of(attempt)
  call('ZREM', P .. (attempt.stage and 'limit-line:' or 'limit-calls:') .. line, attempt.id)
  if call('HINCRBY', P .. 'limit-lines', line, -1) <= 0 then
    call('HDEL', P .. 'limit-lines', line)
    call('ZREM', P .. 'limit-timers', line)
  end
  stir_limits(attempt.limits)
end

local function find_front(line)
  local first = call('ZRANGE', P .. 'limit-line:' .. line.name, 0, 0, 'WITHSCORES')
  line.front, line.ticket = first[1], tonumber(first[2])
end

-- The lines at the stirred limits, and all that share a limit with those.
local function stirred_lines(everything)
  local others, lines, limits = {}, {}, {}
  for _, name in ipairs(call('HKEYS', P .. 'limit-lines')) do others[name] = true end
  local function add(name, names, queue)
    local calls = P .. 'limit-calls:' .. name
    local line = { name = name, queue = queue, limits = {}, called = call('ZCARD', calls) }
    line.kept = line.called > 0 and call('ZCOUNT', calls, now, '+inf') or 0
    find_front(line)
    for each in limits_in(names) do
      limits[each] = limits[each] or limit_of(each)
      table.insert(limits[each], line)
      table.insert(line.limits, limits[each])
    end
    stir_limits(names)
    table.insert(lines, line)
    others[name] = nil
  end
  repeat
    local before = #lines
    for name in pairs(others) do
      local names, queue = string.match(name, '^(%S+) (.*)')
      local stirred = everything
      for each in limits_in(names) do stirred = stirred or stirred_limits[each] end
      if stirred then add(name, names, queue) end
    end
  until #lines == before
  return lines
end

-- Whether the line's limits have places for its front, and when their rates will let it start.
-- An older front that was passed over is not delayed by this one. While it waits for a rate that
-- is all, and after that it keeps a place at each of its limits, or it might never have them all.
local function prospects(line)
  local has_room, starts = true, 0
  for _, limit in ipairs(line.limits) do
    local free, opens, promised = limit.free, limit.opens, math.huge
    for _, other in ipairs(limit) do
      local is_alike = other.queue == line.queue
      local calls = is_alike and other.called or has_worker(other.queue) and other.kept or 0
      free, opens = free - calls, opens + calls * limit.gap
      if other.starts and (is_alike or other.kept == other.called and has_worker(other.queue)) then
        if other.starts <= now_us then free = free - 1 end
        promised = math.min(promised, other.starts)
      end
    end
    if limit.gap > 0 and now_us + limit.gap > promised then
      opens = math.max(opens, math.max(promised, now_us) + limit.gap)
    end
    has_room, starts = has_room and free >= 1, math.max(starts, opens)
  end
  return has_room, starts
end

local function call_front(line)
  local key = P .. 'attempt:' .. line.front
  local kept_for = setting('periods.resend_after') * 2 ^ (call('HGET', key, 'returns') or 0)
  call('ZREM', P .. 'limit-line:' .. line.name, line.front)
  call('ZADD', P .. 'limit-calls:' .. line.name, now + kept_for, line.front)
  call('HDEL', key, 'stage')
  call('HSET', key, 'called_at', now)
  send_hint(line.front, line.queue)
  line.called, line.kept = line.called + 1, line.kept + 1
  find_front(line)
end

local function await_rates(line)
  local opens, news = 0, P .. 'limit-news'
  for _, limit in ipairs(line.limits) do opens = math.max(opens, limit.opens) end
  if opens <= now_us then return end
  if call('ZADD', P .. 'limit-timers', 'CH', math.ceil(opens / 1000), line.name) == 1
    and call('EXISTS', news) == 0 then
    call('LPUSH', news, 1)
    call('PEXPIRE', news, 1000)
  end
end

-- Ends each script that dispatches, claims or ends a worker's attempts. `everything`, once a beat,
-- is for what no script announces: a deploy, a worker's absence, a call or a cut that has lapsed.
local function serve_lines(everything)
  if not (everything or next(stirred_limits)) then return end
  local lines = stirred_lines(everything)
  while true do
    local oldest
    for _, line in ipairs(lines) do
      if line.front and not line.starts and line.ticket < (oldest and oldest.ticket or math.huge) then
        oldest = line
      end
    end
    if not oldest then return end
    local has_room, starts = prospects(oldest)
    if has_room and starts <= now_us then
      call_front(oldest)
    else
      oldest.starts = starts
      await_rates(oldest)
    end
  end
end
