-- The history of a workflow's deployments, or of the configuration's: a short stream of records.

local function records_of(name, count)
  local records = {}
  for index, entry in ipairs(call('XREVRANGE', P .. 'versions:' .. name, '+', '-', 'COUNT', count)) do
    local record = table_of(entry[2])
    record.number = tonumber(record.number)
    records[index] = record
  end
  return records
end

local function records_after(name, number)
  local newest, later = records_of(name, 1)[1], {}
  if not newest or newest.number <= number then return later end
  for _, record in ipairs(records_of(name, call('XLEN', P .. 'versions:' .. name))) do
    if record.number > number then table.insert(later, record) end
  end
  return later
end

-- Bundles' signatures go with the bundle. A configuration's go with its last record.
local function forget_config_signatures(name, kept)
  local named = {}
  for index, record in ipairs(records_of(name, call('XLEN', P .. 'versions:' .. name))) do
    named[record.digest] = named[record.digest] or index <= kept
  end
  for digest, is_kept in pairs(named) do
    if not is_kept then call('DEL', P .. 'config-signatures:' .. digest) end
  end
end

local function add_record(version, change, number)
  local key = P .. 'versions:' .. version.name
  -- What had this name before a rename lives on under another, and must not come back under this.
  if version.was_renamed then call('DEL', key) end
  local newest = records_of(version.name, 1)[1]
  call('XADD', key, '*', 'number', number, 'token', change.token, 'action', change.action,
    'digest', version.digest, 'origin', version.links[1] or number,
    'previous', version.links[2] or newest and newest.number or 0,
    'provenance', version.provenance, 'config', version.content.json or '', 'edits', version.edits)
  if version.is_config then forget_config_signatures(version.name, change.kept) end
  call('XTRIM', key, 'MAXLEN', change.kept)
  call('PERSIST', key)
  call('SADD', P .. 'versioned', version.name)
end

local function forget_lapsed_histories()
  for _, name in ipairs(call('SMEMBERS', P .. 'versioned')) do
    if call('EXISTS', P .. 'versions:' .. name) == 0 then call('SREM', P .. 'versioned', name) end
  end
end
