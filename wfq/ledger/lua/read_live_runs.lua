-- Of these workflows: each run that has started, as when it was accepted and its id; those that have
-- a queue; and how many runs are in those queues. It writes nothing.
local active, with_queue, queued = {}, {}, 0
for _, name in ipairs(ARGV) do
  for _, run in ipairs(call('SUNION', P .. 'active:' .. name, P .. 'children:' .. name)) do
    table.insert(active, (call('HGET', P .. 'run:' .. run, 'accepted_at') or 0) .. ' ' .. run)
  end
  local waiting = call('ZCARD', P .. 'queued:' .. name)
  if waiting > 0 then table.insert(with_queue, name) end
  queued = queued + waiting
end
return { active, with_queue, queued }
