-- Notes that runs are expected from now on: of a workflow, or with no name, of the whole fleet. Time
-- before a schedule's deployment, or under a pause or a hold, does not make a workflow late.
local function expect_runs(name)
  local key = name == '' and P .. 'meta' or P .. 'workflow:' .. name
  if name == '' or call('HEXISTS', key, 'bundle') == 1 then call('HSET', key, 'expected_from', now) end
end
