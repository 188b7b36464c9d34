-- Given every workflow that is late, each with its episode, returns those that are due an alert: it
-- was late at an earlier look too, so not just between the end of a hold and the run that follows.
-- `late` has `<episode> <first seen, or told>` by workflow.
local key, patience, episodes = P .. 'late', tonumber(ARGV[1]), cjson.decode(ARGV[2])
local noted, flat, due = {}, call('HGETALL', key), {}

for at = 1, #flat, 2 do
  local name, episode, seen = flat[at], string.match(flat[at + 1], '(%S+) (%S+)')
  if episodes[name] == episode then
    noted[name] = true
    if seen ~= 'told' and now - seen >= patience then table.insert(due, name) end
  elseif seen ~= 'told' or call('HEXISTS', P .. 'workflow:' .. name, 'bundle') == 0 then
    call('HDEL', key, name)
  end
end
for name, episode in pairs(episodes) do
  if not noted[name] then call('HSET', key, name, string.format('%s %d', episode, now)) end
end
return due
