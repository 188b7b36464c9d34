-- Wakes the waits for an event's name and key, and keeps the event for those still to come. A repeat
-- wakes only those to which it is news, and with the first payload while that is kept.
-- Returns 'kept', or else 'large' or 'full', or 'copies' if nothing was done; until when it is kept;
-- and for each wait that it has ever woken, the attempt and then the receipt and the workflow.
-- Redis serves nobody else meanwhile, so after a page of waits it returns 'more', to be sent again.
--@use memory
--@use waits
local name, namespace, topic, event, payload, receipt = unpack(ARGV, 1, 6)
local most_bytes, most_copied, most_of_a_topic = tonumber(ARGV[7]), tonumber(ARGV[8]), tonumber(ARGV[9])
local page = tonumber(ARGV[10])
local QUIET = 24 * 3600000

local key = P .. 'event:' .. event
local pool, line = P .. 'events:' .. namespace .. ':' .. name, P .. 'topic:' .. namespace .. ':' .. topic
local first_payload = call('HGET', key, 'payload')
payload = first_payload or payload

local waits, overdue, endings = {}, {}, {}
local all, unseen = call('SMEMBERS', P .. 'waits:' .. topic), 0
for index, id in ipairs(all) do
  if #waits + #overdue == page then
    unseen = #all - index + 1
    break
  end
  local wait, attempt = wait_of(id), attempt_of(id)
  if is_within(namespace, wait.workflow) and is_news(event, wait) then
    endings[wait.run] = endings[wait.run] or ending_of(wait.run) or 'none'
    if endings[wait.run] == 'none' then
      local is_late = now >= attempt.dispatched_at + (tonumber(attempt.max_wait) or math.huge)
      table.insert(is_late and overdue or waits, wait)
    end
  end
end
if (#waits + unseen) * #payload > most_copied then return { 'copies', 0, {} } end

local function drop_oldest(index)
  local oldest = call('ZPOPMIN', index)[1]
  local its_line = call('HGET', P .. 'event:' .. oldest, 'line')
  call('ZREM', pool, oldest)
  if not its_line then return end
  call('ZREM', its_line, oldest)
  call('DEL', P .. 'event:' .. oldest)
  local is_unheard = call('EXISTS', P .. 'heard:' .. oldest) == 0
  if is_unheard and call('SET', P .. 'quiet:events:' .. name, 1, 'NX', 'PX', QUIET) then
    local limit = index == pool and 'ceilings.kept_events are kept. Raise that'
      or most_of_a_topic .. ' are kept with one key. Give each its own'
    raise_alert('events_dropped', 'normal', string.format('An event %s that no step had waited for '
      .. 'was dropped before its time, since only %s, or shorten retention.events.', name, limit))
  end
end

local function keep()
  local life = setting('retention.events')
  for _, index in ipairs({ line, pool }) do
    call('ZREMRANGEBYSCORE', index, '-inf', now_us)
    call('ZADD', index, now_us + life * 1000, event)
    if call('PTTL', index) < life then call('PEXPIRE', index, life) end
  end
  call('HSET', key, 'payload', payload, 'line', line)
  call('PEXPIRE', key, life)
  remember_hearers(event)
  if call('ZCARD', line) > most_of_a_topic then drop_oldest(line) end
  -- Two at a time, so that a lowered ceiling is reached without one long script.
  for _ = 1, math.min(2, call('ZCARD', pool) - setting('ceilings.kept_events')) do drop_oldest(pool) end
end

local verdict = 'kept'
if not first_payload then
  verdict = #payload > most_bytes and 'large' or memory_is_full() and 'full' or 'kept'
  if verdict == 'kept' then keep() end
end
for _, wait in ipairs(overdue) do end_pending(attempt_of(wait.id), 'expired') end
for _, wait in ipairs(waits) do wake_wait(wait, event, payload, receipt) end
if unseen > 0 then return { 'more', 0, {} } end

local heard, woken = call('HGETALL', P .. 'heard:' .. event), {}
for index = 1, #heard, 2 do
  local attempt = string.match(heard[index], '^woke (.*)')
  if attempt then table.insert(woken, attempt .. ' ' .. heard[index + 1]) end
end
return { verdict, call('PEXPIRETIME', key), woken }
