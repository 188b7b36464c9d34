-- A slot that stays for more steps has a *seat*. While it sits idle it is in `idle:<queue>` for each
-- of its queues, and the next hint rings its bell and passes the queue by. That too is only a hint:
-- if the slot has gone, the attempt is unclaimed and is sent again like any other.

local BELL_LIFE = 10000
local nobody_sits = {}

local function sit_down(seat, queues, milliseconds)
  for _, queue in ipairs(queues) do
    call('ZADD', P .. 'idle:' .. queue, now + milliseconds, seat)
    call('PEXPIRE', P .. 'idle:' .. queue, milliseconds)
    nobody_sits[queue] = nil
  end
end

-- Gives the attempt that it was handed, if any.
local function stand_up(seat, queues)
  for _, queue in ipairs(queues) do call('ZREM', P .. 'idle:' .. queue, seat) end
  return (call('LPOP', P .. 'bell:' .. seat, 2) or {})[1]
end

-- To the slot that sat down last, so that those which are not needed leave.
local function hand_to_a_slot(id, queue)
  while not nobody_sits[queue] do
    local seat, leaves_at = unpack(call('ZPOPMAX', P .. 'idle:' .. queue))
    if not seat or tonumber(leaves_at) < now then
      nobody_sits[queue] = true
    elseif call('EXISTS', P .. 'bell:' .. seat) == 0 then
      call('RPUSH', P .. 'bell:' .. seat, id, id) -- The slot's BLPOP uses up the first.
      call('PEXPIRE', P .. 'bell:' .. seat, BELL_LIFE)
      return true
    end
  end
end
