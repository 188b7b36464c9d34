-- Attempts that wait for an event. One is pending like any other, so a stop, a deadline and max_wait
-- end it in the usual way. A `topic` is the digest of an event's name and key.
--
-- A step hears an event in one `round` only, which all the items of a fan-out share. A further
-- iteration or a retry, of the step or of one that called its workflow, is another round.
--@use attempts
--@use endings

local function hearer_and_round(run, instance)
  local origin = cjson.decode(call('HGET', P .. 'run:' .. run, 'origin') or '{}')
  local hearer, round = origin.first_run or run, ''
  if origin.parent_step then hearer, round = hearer_and_round(origin.parent_run, origin.parent_step) end
  local step, iteration = string.match(instance, '^([^@.]+)(@?%d*)')
  return hearer .. '/' .. step, round .. (origin.retry_of or '') .. iteration .. '/'
end

local function wait_of(id)
  local wait = fields_of(P .. 'attempt:' .. id, 'workflow', 'hearer', 'round', 'confidential')
  wait.id, wait.run = id, string.match(id, '^(.-):')
  return wait
end

local function is_news(event, wait)
  return (call('HGET', P .. 'heard:' .. event, wait.hearer) or wait.round) == wait.round
end

local function is_within(namespace, workflow)
  return namespace == '' or string.sub(workflow, 1, #namespace + 1) == namespace .. '/'
end

-- An event that a confidential run has heard is kept only briefly, however often it is sent again.
local function remember_hearers(event)
  local life = math.max(setting('retention.message_ids'), setting('retention.events'))
  call('PEXPIRE', P .. 'heard:' .. event, life)
  if call('HEXISTS', P .. 'heard:' .. event, 'confidential') == 1 then
    call('PEXPIRE', P .. 'event:' .. event, setting('retention.confidential_values'), 'LT')
  end
end

local function wake_wait(wait, event, payload, receipt)
  local attempt = attempt_of(wait.id)
  -- Two children of one fan-out may be in different iterations. Then no round hears it again.
  local round = is_news(event, wait) and wait.round or 'several'
  call('HSET', P .. 'heard:' .. event, wait.hearer, round, 'woke ' .. wait.id,
    receipt .. ' ' .. wait.workflow)
  if wait.confidential == '1' then call('HSET', P .. 'heard:' .. event, 'confidential', 1) end
  remember_hearers(event)
  unlisten(attempt)
  attempt.claimed_at = attempt.dispatched_at
  end_attempt(attempt, 'succeeded', 'output', payload)
end

-- The oldest that is news to the wait, from the whole fleet or a namespace around its workflow.
local function kept_event_for(wait, topic)
  local namespaces, found, found_at = { '' }, nil, math.huge
  for slash in string.gmatch(wait.workflow, '()/') do
    table.insert(namespaces, string.sub(wait.workflow, 1, slash - 1))
  end
  for _, namespace in ipairs(namespaces) do
    local kept = call('ZRANGE', P .. 'topic:' .. namespace .. ':' .. topic, 0, -1, 'WITHSCORES')
    for index = 1, #kept, 2 do
      local event, at = kept[index], tonumber(kept[index + 1])
      if at >= found_at then break end
      if call('EXISTS', P .. 'event:' .. event) == 1 and is_news(event, wait) then
        found, found_at = event, at
      end
    end
  end
  return found
end

local function listen(partition, id, workflow, topic, max_wait, confidential, key)
  local hearer, round = hearer_and_round(string.match(id, '^(.-):(.*):'))
  call('HSET', P .. 'attempt:' .. id, 'state', 'pending', 'partition', partition, 'queue', EVENTS,
    'workflow', workflow, 'dispatched_at', now, 'max_wait', max_wait, 'topic', topic,
    'hearer', hearer, 'round', round, 'confidential', confidential, 'key', key)
  call('SADD', P .. 'waits:' .. topic, id)
  call('SADD', P .. 'waits-in:' .. workflow, id)
  local wait = wait_of(id)
  local event = kept_event_for(wait, topic)
  if event and not ending_of(wait.run) then
    wake_wait(wait, event, call('HGET', P .. 'event:' .. event, 'payload'), 'kept')
  elseif max_wait ~= '' then
    judge_at({ id = id, partition = partition }, now + max_wait)
  end
end
