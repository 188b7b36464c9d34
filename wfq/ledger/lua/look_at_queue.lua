-- What a queue has to hand out, and to whom. Returns the number of messages that wait; the
-- milliseconds until an undelivered batch is due, or -1; the id of one that can move on, or ''; and
-- for each listener its name, its bundle and whether it can take a batch.
--@use admission
--@use batches
--@use messages
local queue = ARGV[1]
local MOST_PASSED_OVER = 500

local listeners, is_ready, any_ready = {}, {}, false
for _, name in ipairs(call('SMEMBERS', P .. 'listeners:queue:' .. queue)) do
  local workflow = workflow_of(name)
  local ready = can_take_batch(workflow, queue) and not (paused_by_name(workflow) or all_paused())
    and not has_spent(name, workflow.budget) and not memory_is_full()
  table.insert(listeners, { name, workflow.bundle, ready and 1 or 0 })
  is_ready[name], any_ready = ready, any_ready or ready
end

local index = P .. 'undelivered:' .. queue

-- A batch waits for its own workflow, but must not hold up another's.
local function next_due()
  local most = any_ready and #listeners > 1 and MOST_PASSED_OVER or 1
  for _, id in ipairs(call('ZRANGEBYSCORE', index, '-inf', now, 'LIMIT', 0, most)) do
    local batch = batch_of(id)
    if batch.state == 'ended' or is_ready[batch.workflow] ~= false then return id end
  end
end

local first = call('ZRANGE', index, 0, 0, 'WITHSCORES')
local wait = first[1] and math.max(0, first[2] - now) or -1
return { call('XLEN', stream_of(queue)), wait, next_due() or '', listeners }
