-- Named limits. A claim takes a place at each that the attempt cites, or at none, and the attempt's
-- end gives them back. Nothing else decides whether a limit is kept: limit_lines.lua only chooses
-- whom to call. `attempt.limits` is the names, sorted and joined by commas.

local stirred_limits = {} -- those whose lines may move once this script has made its changes

local function limits_in(names) return string.gmatch(names, '[^,]+') end

local function stir_limits(names)
  for name in limits_in(names) do stirred_limits[name] = true end
end

-- Its free places, and in microseconds its gap and when it next lets an attempt start. A name that
-- the configuration lacks limits nothing.
local function limit_of(name)
  local FAST_GAP, CATCH_UP = 100000, 50000 -- Or the time from a call to its claim would slow it.
  local most, gap = unpack(call('HMGET', P .. 'config',
    'limits.' .. name .. '.concurrency', 'limits.' .. name .. '.gap_us'))
  local limit = { name = name, free = math.huge, gap = tonumber(gap) or 0, opens = 0 }
  if most then
    limit.free = most - call('SCARD', P .. 'limit-holders:' .. name)
      - call('ZCOUNT', P .. 'limit-cut:' .. name, now, '+inf')
  end
  if gap then
    limit.opens = math.max((call('GET', P .. 'limit-start:' .. name) or 0) + limit.gap,
      now_us - (limit.gap < FAST_GAP and CATCH_UP or 0))
  end
  return limit
end

-- Holders are noted even where there is only a rate, so that a new `concurrency` counts them.
local function take_places(attempt)
  local limits = {}
  for name in limits_in(attempt.limits) do
    local limit = limit_of(name)
    if limit.free < 1 or limit.opens > now_us then return false end
    table.insert(limits, limit)
  end
  for _, limit in ipairs(limits) do
    call('SADD', P .. 'limit-holders:' .. limit.name, attempt.id)
    if limit.gap > 0 then
      call('SET', P .. 'limit-start:' .. limit.name, string.format('%d', limit.opens),
        'PX', math.ceil(limit.gap / 1000) + 1000)
    end
  end
  return true
end

local function give_places_back(attempt)
  for name in limits_in(attempt.limits) do
    call(attempt.held and 'SREM' or 'ZREM',
      P .. (attempt.held and 'limit-holders:' or 'limit-cut:') .. name, attempt.id)
  end
  stir_limits(attempt.limits)
end

-- A step that is cut off runs until its worker hears of it. So its places count until the worker
-- reports, or for a lease.
local function keep_places_while_cut(attempt)
  local lease = setting('periods.attempt_lease')
  for name in limits_in(attempt.limits) do
    local cut = P .. 'limit-cut:' .. name
    call('ZREMRANGEBYSCORE', cut, '-inf', now - 1)
    call('ZADD', cut, now + lease, attempt.id)
    call('PEXPIRE', cut, lease)
  end
end
