-- Every script opens with this. Redis does not roll a script back, so each one checks everything
-- before its first write, and each is safe to send twice, because a reply can be lost.
-- Users' values pass through as opaque strings: cjson would damage them.
local call = redis.call
local P = KEYS[1]
local stored_format = tonumber(call('HGET', P .. 'meta', 'format')) or FORMAT
if stored_format > FORMAT then return redis.error_reply('NEWERFORMAT ' .. stored_format) end

local clock = call('TIME')
local now_us = clock[1] * 1000000 + clock[2]
local now = math.floor(now_us / 1000)

local settings = {}
local function setting(name)
  settings[name] = settings[name] or tonumber(call('HGET', P .. 'config', name)) or DEFAULTS[name]
  return settings[name]
end

-- The named fields of a hash, as a table. A missing field is false.
local function fields_of(key, ...)
  local names, found = { ... }, {}
  for index, value in ipairs(call('HMGET', key, ...)) do found[names[index]] = value end
  return found
end

-- A flat list of names and values, as streams and XINFO give them.
local function table_of(flat)
  local found = {}
  for index = 1, #flat, 2 do found[flat[index]] = flat[index + 1] end
  return found
end

local function append_event(partition, kind, ...)
  call('XADD', P .. 'inbox:' .. partition, '*', 'kind', kind, ...)
end

local function raise_alert(kind, severity, message, workflow, run, root)
  call('XADD', P .. 'alerts', '*', 'kind', kind, 'severity', severity, 'message', message,
    'workflow', workflow or '', 'run_id', run or '', 'root_run_id', root or '')
end
