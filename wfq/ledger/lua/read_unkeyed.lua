-- A workflow's rule, and then the ids and inputs of some of its unkeyed runs. It writes nothing.
local name = ARGV[1]
local MOST_RUNS, MOST_BYTES = 200, 1048576

local found, bytes = { call('HGET', P .. 'workflow:' .. name, 'key_rule') or '' }, 0
for _, run in ipairs(call('ZRANGE', P .. 'unkeyed:' .. name, 0, MOST_RUNS - 1)) do
  local input = call('HGET', P .. 'run:' .. run, 'input') or 'null'
  table.insert(found, run)
  table.insert(found, input)
  bytes = bytes + #input
  if bytes >= MOST_BYTES then break end
end
return found
