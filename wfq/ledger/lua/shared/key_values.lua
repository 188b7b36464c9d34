-- What the workflow in the first argument remembers, in tables that `wfq.steps.key_values` names.
--
-- Each entry is a Redis key, so that its value goes when it expires. A table's index has its keys
-- by expiry, and goes with the last of them. Receipts have no index.
--@use names
local RECEIPTS = 'receipts'

-- A run that outlives its workflow's rename still bears the old name.
local owner = scopes_of(last_name_of(ARGV[1]))[1]
local tables = P .. 'kv-tables:' .. owner

local function named(kind, name)
  return P .. kind .. ':' .. owner .. (name == '' and '' or ' ' .. name)
end

local function entry_of(name, key) return named('kv', name) .. ':' .. key end

local function size_of(index) return call('ZCOUNT', index, now, '+inf') end

-- Takes some of the expired members out of an index, and gives them.
local function prune(index, most)
  local expired = call('ZRANGE', index, '-inf', '(' .. now, 'BYSCORE', 'LIMIT', 0, most)
  if expired[1] then call('ZREM', index, unpack(expired)) end
  return expired
end

local function prune_table(name, most)
  local expired = prune(named('kv-keys', name), most)
  if expired[1] then call('ZREM', named('kv-seen', name), unpack(expired)) end
  return #expired
end

-- A run can be retried for one such period from its end, and is allowed another to reach it.
local function keep_receipt(key, data, least_life)
  local retried_for = math.max(setting('retention.values'), setting('retention.failed_values'))
  call('SET', entry_of(RECEIPTS, key), data, 'PX', math.max(least_life, 2 * retried_for))
end
