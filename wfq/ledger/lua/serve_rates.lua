-- Calls the attempts that waited only for a rate. Returns the milliseconds until the next, if any.
--@use limit_lines
local timers = P .. 'limit-timers'

for _, line in ipairs(call('ZRANGEBYSCORE', timers, '-inf', now)) do
  call('ZREM', timers, line)
  stir_limits(string.match(line, '^%S+'))
end
serve_lines()
local first = call('ZRANGE', timers, 0, 0, 'WITHSCORES')[2]
return first and first - now or false
