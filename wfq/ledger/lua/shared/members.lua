-- Who is in the fleet, and when Redis last came back.

-- How often services check in.
local function beat()
  local lease = math.min(setting('periods.attempt_lease'), setting('periods.service_lease'))
  return math.min(1000, math.floor(lease / 5))
end

-- Three beats in which no service got through mean that Redis was away, or everyone was. Returns
-- when it last came back: nothing older is judged for one lease period after that.
local function feel_pulse()
  local meta = fields_of(P .. 'meta', 'pulse', 'back_at')
  local back_at = tonumber(meta.back_at) or 0
  local since = meta.pulse and now - meta.pulse
  -- A service calls several scripts in a row, and each write may cost a sync of the disk.
  if since and since >= 0 and since < beat() / 20 and stored_format == FORMAT then return back_at end
  if since and since > 3 * beat() then back_at = now end
  call('HSET', P .. 'meta', 'pulse', now, 'back_at', back_at, 'format', FORMAT)
  return back_at
end

local function check_in(role, name, details, lease)
  feel_pulse()
  call('HSET', P .. 'members:' .. role, name, details)
  call('ZADD', P .. 'seen:' .. role, now, name)
  call('ZADD', P .. 'alive:' .. role, now + lease, name)
end

local function forget_member(role, name)
  call('HDEL', P .. 'members:' .. role, name)
  call('ZREM', P .. 'seen:' .. role, name)
  call('ZREM', P .. 'alive:' .. role, name)
end

local function details_of(role, name)
  local details = call('HGET', P .. 'members:' .. role, name)
  return details and cjson.decode(details)
end

-- A queue is a set of needs, and for steps with `same_worker_as`, an @ and the one worker's name.
local function needs_of(queue) return string.match(queue, '^([^@]*)@?(.*)') end

local function takes(worker, queue)
  local needs, only = needs_of(queue)
  if only ~= '' and only ~= worker.name then return false end
  if needs == 'general' then return worker.general end
  local offered = ',' .. table.concat(worker.offers, ',') .. ','
  for need in string.gmatch(needs, '[^,]+') do
    if not string.find(offered, ',' .. need .. ',', 1, true) then return false end
  end
  return true
end

-- A limit may have a line for each worker, so no line that names one looks at them all.
local function living_workers_for(queue)
  local _, only = needs_of(queue)
  if only == '' then return call('ZRANGEBYSCORE', P .. 'alive:worker', now, '+inf') end
  return (tonumber(call('ZSCORE', P .. 'alive:worker', only)) or 0) >= now and { only } or {}
end

local served = {}
local function has_worker(queue)
  if served[queue] == nil then
    served[queue] = false
    for _, name in ipairs(living_workers_for(queue)) do
      if takes(details_of('worker', name), queue) then
        served[queue] = true
        break
      end
    end
  end
  return served[queue]
end
