-- What the scripts that watch the fleet and deliver its alerts share.
--@use members

-- The alerts stream's newest id, how many entries it has ever had, and how many are trimmed.
local function stream_extent()
  if call('EXISTS', P .. 'alerts') == 0 then return '0-0', 0, 0 end
  local info = table_of(call('XINFO', 'STREAM', P .. 'alerts'))
  return info['last-generated-id'], info['entries-added'], info['entries-added'] - info.length
end

-- Whether this alerter may take a destination that `holder` took last.
local function is_free(holder, token)
  return not holder or holder == token
    or (tonumber(call('ZSCORE', P .. 'alive:alerter', holder)) or 0) < now
end

-- An alerter whose last try failed lets the others go first: the fault may be its own.
local function handicap(failed_by, token)
  return failed_by == token and 2 * beat() or 0
end

local function is_manned(role)
  return call('ZCOUNT', P .. 'alive:' .. role, now, '+inf') > 0
end
