-- Batches of a queue's messages.
--
-- A message is in its queue's stream or in one batch, and moves in one script. A batch is in one of
-- three places: `delivering` while it has a live run, `undelivered` while it waits to be judged or
-- delivered again, and `dead-letters`. It is deleted in the commit that records its run's success.
--@use queue_news

local function batch_of(id)
  local batch = fields_of(P .. 'batch:' .. id, 'queue', 'state', 'run', 'workflow', 'turn')
  batch.id, batch.key, batch.messages = id, P .. 'batch:' .. id, P .. 'batch-messages:' .. id
  return batch
end

local function take_out(batch)
  call('HDEL', P .. 'delivering:' .. batch.queue, batch.id)
  call('ZREM', P .. 'undelivered:' .. batch.queue, batch.id)
  call('ZREM', P .. 'dead-letters:' .. batch.queue, batch.id)
end

-- `turn` changes with every move, so a decision made from an earlier reading is refused.
local function move(batch, state, ...)
  take_out(batch)
  call('HSET', batch.key, 'queue', batch.queue, 'state', state, 'turn', now_us, ...)
  call('PERSIST', batch.key)
  call('PERSIST', batch.messages)
end

local function delete_batch(batch)
  take_out(batch)
  call('DEL', batch.key, batch.messages)
end

-- Runs that wait for a slot count too, so a backlog stays in the queue and makes full batches. With a
-- concurrency_key it could not stay there without holding up other keys, so admission alone decides.
local function can_take_batch(workflow, queue)
  if workflow.key_rule then return true end
  local live = 0
  for _, name in ipairs(call('HVALS', P .. 'delivering:' .. queue)) do
    if name == workflow.name then live = live + 1 end
  end
  return live < tonumber(workflow.max_runs)
end

local function hand_to(batch, workflow, run)
  move(batch, 'live', 'workflow', workflow, 'run', run)
  call('HSET', P .. 'delivering:' .. batch.queue, batch.id, workflow)
  call('HSET', P .. 'run:' .. run, 'batch', batch.id)
end

local function put_back(batch, state, due)
  move(batch, state)
  call('ZADD', P .. 'undelivered:' .. batch.queue, due, batch.id)
  announce_queue(batch.queue)
end

-- The batch whose latest run this is, if there is one.
local function batch_in(run)
  local id = call('HGET', P .. 'run:' .. run, 'batch')
  local batch = id and batch_of(id)
  return batch and batch.run == run and batch
end

-- At a run's end. What becomes of a failure depends on the plan, so a coordinator judges that.
local function close_batch(run, status)
  local batch = batch_in(run)
  if not batch then return end
  if status ~= 'succeeded' then return put_back(batch, 'ended', 0) end
  delete_batch(batch)
  announce_queue(batch.queue)
end

-- A person's retry takes the batch along, so that it is not also delivered again.
local function pass_batch_on(old, workflow, run)
  local batch = batch_in(old)
  if batch then hand_to(batch, workflow, run) end
end
