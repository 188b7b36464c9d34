-- A workflow's used keys and ledger index are filed under its scopes: its own name, or after a
-- rename, the names that it has had. New entries go under the first.

local function scopes_of(name)
  local scopes = {}
  for scope in string.gmatch(call('HGET', P .. 'workflow:' .. name, 'scopes') or name, '%S+') do
    table.insert(scopes, scope)
  end
  return scopes
end

local function last_name_of(name)
  local successor = call('HGET', P .. 'workflow:' .. name, 'renamed_to')
  return successor and last_name_of(successor) or name
end

-- All the names that a workflow has had and no other has taken, its latest first.
local function aliases_of(name)
  local workflow = fields_of(P .. 'workflow:' .. name, 'renamed_to', 'scopes')
  if not (workflow.renamed_to or workflow.scopes) then return { name } end
  local names = { last_name_of(name) }
  for _, scope in ipairs(scopes_of(names[1])) do
    local former = string.match(scope, '^[^@]+')
    if former ~= names[1] and last_name_of(former) == names[1] then table.insert(names, former) end
  end
  return names
end

-- The id of the run that has used this key, if any, where that is stored, and its input's
-- fingerprint, which is '' for a key that was taken in from a file.
local function user_of(name, occurrence_key)
  for _, scope in ipairs(scopes_of(name)) do
    local key = P .. 'key:' .. scope .. ':' .. occurrence_key
    local use = call('GET', key)
    if use then return string.match(use, '^%S+'), key, string.match(use, '%S*$') end
  end
end

-- `life` is nil for a key that is kept for ever.
local function use_key(name, occurrence_key, run, fingerprint, life)
  local key = P .. 'key:' .. scopes_of(name)[1] .. ':' .. occurrence_key
  call('SET', key, run .. ' ' .. fingerprint)
  if life then call('PEXPIRE', key, life) end
end

local function append_line(name, run, line, ...)
  local scope = scopes_of(last_name_of(name))[1]
  local entry = call('XADD', P .. 'ledger', '*', 'line', line, 'run', run, 'scope', scope, ...)
  call('HSET', P .. 'ledger-ids', run, entry)
  call('ZADD', P .. 'run-ids', 0, run)
  -- A stream under the same ids, so that any entry can go, and a reader keeps its place meanwhile.
  call('XADD', P .. 'ledger:' .. scope, entry, '', '')
end
