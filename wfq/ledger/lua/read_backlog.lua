-- What waits in the fleet, and for how long, at one instant. It writes nothing, and its cost
-- follows the number of queues alone.
local partitions = tonumber(ARGV[1])

local function since(instant) return math.max(0, now - (tonumber(instant) or now)) end

local queues = {}
for _, queue in ipairs(call('SMEMBERS', P .. 'queues')) do
  local unclaimed = P .. 'unclaimed:' .. queue
  local first = call('ZRANGE', unclaimed, 0, 0)[1]
  local times = first and fields_of(P .. 'attempt:' .. first, 'called_at', 'dispatched_at') or {}
  local depth = call('ZCARD', unclaimed) + (call('HGET', P .. 'hints:' .. queue, 'crowded') or 0)
  table.insert(queues, { queue, depth, since(times.called_at or times.dispatched_at) })
end

local function is_held(key)
  local lease = fields_of(key, 'holder', 'lease_until')
  return lease.holder and tonumber(lease.lease_until) >= now
end

local unheld, events, inbox_lag = 0, 0, 0
for number = 0, partitions - 1 do
  if not is_held(P .. 'partition:' .. number) then unheld = unheld + 1 end
  local inbox = P .. 'inbox:' .. number
  local first = call('XRANGE', inbox, '-', '+', 'COUNT', 1)[1]
  if first then
    events = events + call('XLEN', inbox)
    inbox_lag = math.max(inbox_lag, since(string.match(first[1], '%d+')))
  end
end

-- Trimming a stream does not lower this.
local function ever_added(stream)
  if call('EXISTS', P .. stream) == 0 then return 0 end
  return table_of(call('XINFO', 'STREAM', P .. stream))['entries-added']
end

-- Each parking raises one alert, which tells of no trouble.
local asked = tonumber(call('HGET', P .. 'meta', 'parkings')) or 0

return {
  queues, now, unheld, events, inbox_lag,
  since(call('ZRANGE', P .. 'due', 0, 0, 'WITHSCORES')[2]),
  call('HEXISTS', P .. 'meta', 'paused'),
  math.max(0, ever_added('alerts') - asked), asked, ever_added('skips'), ever_added('ledger'),
}
