-- A worker that drains wants nothing more handed to its slots. What was goes to another.
--@use hints
local queues = cjson.decode(ARGV[1])

local handed = {}
for index = 2, #ARGV do table.insert(handed, stand_up(ARGV[index], queues) or false) end
for _, id in ipairs(handed) do
  local queue = id and call('HGET', P .. 'attempt:' .. id, 'queue')
  if queue and call('ZSCORE', P .. 'unclaimed:' .. queue, id) then send_hint(id, queue) end
end
