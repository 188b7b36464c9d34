-- Starts a run with a batch: a new one, made of `entries` of the stream, or one that is undelivered.
-- Returns admit's verdict, or 'moved' if the messages or the workflow are no longer as they were read.
--@use admission
--@use batches
--@use messages
local request = cjson.decode(ARGV[1])
request.origin, request.input, request.patient = ARGV[2], ARGV[3], true
local delivery, messages = request.delivery, ARGV[4]

local workflow, batch = workflow_of(request.workflow), batch_of(delivery.batch)
local stream = stream_of(delivery.queue)
if workflow.bundle ~= request.bundle or (batch.turn or '') ~= delivery.turn
    or not all_wait(stream, delivery.entries) or not can_take_batch(workflow, delivery.queue) then
  return 'moved'
end
local verdict = admit(workflow, request)
if verdict ~= 'accepted' then return verdict end

if not batch.turn then
  batch.queue = delivery.queue
  call('XDEL', stream, unpack(delivery.entries))
  call('SET', batch.messages, messages)
elseif batch.run and call('HEXISTS', P .. 'ledger-ids', batch.run) == 1 then
  call('SET', P .. 'continued:' .. batch.run, request.id) -- so that nobody retries the old run
end
hand_to(batch, workflow.name, request.id)
for name, value in pairs(delivery.fields) do call('HSET', batch.key, name, value) end
return verdict
