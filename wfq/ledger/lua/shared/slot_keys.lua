-- Slots that are counted by `concurrency_key`.
--
-- `active:` and `queued:` say which runs are live, as for any workflow. All that is here is an index
-- of them, which a change of the workflow's rule throws away. A run's entry is its key, its time, its
-- arrival and its id, so one sorted set holds every key's line in order, and an idle key has nothing.
--
--   key-holders   the entries of runs with a slot        key-entries   each run's entry, by its id
--   key-lines     the entries of those that wait         key-heads     each key that has a free slot
--   unkeyed       runs with no entry yet                               and a waiter, by that one's time
--
-- A coordinator works out the keys of `unkeyed` runs from their inputs. Until it has, nothing starts.
--@use names
--@use pacing

local function is_current(workflow, key)
  return workflow.key_rule and key and string.sub(key, 1, 8) == string.sub(workflow.key_rule, 1, 8)
end

local function key_in(entry) return string.sub(entry, 1, 40) end

local function run_in(entry) return string.sub(entry, 75) end

-- The workflow, and its other names. Runs stay with the name that accepted them, and share its keys.
local function kin_of(workflow)
  if workflow.kin then return workflow.kin end
  local kin, seen = { workflow }, { [workflow.name] = true }
  for _, name in ipairs((workflow.renamed_to or workflow.scopes) and aliases_of(workflow.name) or {}) do
    local other = fields_of(P .. 'workflow:' .. name, 'partition', 'max_runs', 'key_rule')
    if not seen[name] and other.key_rule == workflow.key_rule then table.insert(kin, other) end
    other.name, seen[name] = name, true
  end
  workflow.kin = kin
  return kin
end

local function count_entries(workflow, index, key, below)
  local count = 0
  for _, each in ipairs(kin_of(workflow)) do
    count = count + call('ZLEXCOUNT', P .. index .. each.name, '[' .. key, '(' .. (below or key .. '~'))
  end
  return count
end

local function first_entry(index, name, key)
  return call('ZRANGEBYLEX', P .. index .. name, '[' .. key, '(' .. key .. '~', 'LIMIT', 0, 1)[1]
end

local function free_for_key(workflow, key)
  return workflow.max_runs - count_entries(workflow, 'key-holders:', key)
end

-- Those whose time has come.
local function waiting_for_key(workflow, key)
  return count_entries(workflow, 'key-lines:', key, string.format('%s%017d~', key, now_us))
end

local function is_rekeying(workflow)
  for _, each in ipairs(kin_of(workflow)) do
    if call('EXISTS', P .. 'unkeyed:' .. each.name) == 1 then return true end
  end
end

local function has_live_runs(name) return call('EXISTS', P .. 'active:' .. name, P .. 'queued:' .. name) > 0 end

local function wake_kin(workflow)
  for index, each in ipairs(kin_of(workflow)) do
    if index > 1 and call('EXISTS', P .. 'queued:' .. each.name, P .. 'places:' .. each.name) > 0 then
      wake_at(each, now_us)
    end
  end
end

-- After any change to the key's entries.
local function place_head(workflow, key)
  local first, owner
  for _, each in ipairs(kin_of(workflow)) do
    call('ZREM', P .. 'key-heads:' .. each.name, key)
    local entry = first_entry('key-lines:', each.name, key)
    if entry and (not first or entry < first) then first, owner = entry, each end
  end
  if first and count_entries(workflow, 'key-holders:', key) < tonumber(owner.max_runs) then
    call('ZADD', P .. 'key-heads:' .. owner.name, string.sub(first, 41, 57), key)
  end
  wake_kin(workflow)
end

-- `index` is 'key-holders:' or 'key-lines:'.
local function enter(workflow, index, run, key, joins_at, arrived)
  if not is_current(workflow, key) then
    call('ZADD', P .. 'unkeyed:' .. workflow.name, 0, run)
    return call('SADD', P .. 'rekeying', workflow.name)
  end
  local entry = string.format('%s%017d%017d%s', key, joins_at, arrived, run)
  call('HSET', P .. 'key-entries:' .. workflow.name, run, entry)
  call('ZADD', P .. index .. workflow.name, 0, entry)
  place_head(workflow, key)
end

-- Gives the key's first waiter a slot of that key, and returns its id.
local function promote(workflow, key)
  local entry = first_entry('key-lines:', workflow.name, key)
  call('ZREM', P .. 'key-lines:' .. workflow.name, entry)
  call('ZADD', P .. 'key-holders:' .. workflow.name, 0, entry)
  place_head(workflow, key)
  return run_in(entry)
end

local function strike_off(workflow, run)
  local name = workflow.name
  local entry = call('HGET', P .. 'key-entries:' .. name, run)
  if not entry then return call('ZREM', P .. 'unkeyed:' .. name, run) end
  call('HDEL', P .. 'key-entries:' .. name, run)
  call('ZREM', P .. 'key-holders:' .. name, entry)
  call('ZREM', P .. 'key-lines:' .. name, entry)
  place_head(workflow, key_in(entry))
end

-- Puts the live runs of all the workflow's names under its rule, which may be to have no key.
local function rekey(latest)
  local deployed = fields_of(P .. 'workflow:' .. latest, 'key_rule', 'max_runs')
  local rule = deployed.key_rule or ''
  local terms = rule ~= '' and { 'max_runs', deployed.max_runs } or {}
  for _, name in ipairs(aliases_of(latest)) do
    local workflow = { name = name, partition = call('HGET', P .. 'workflow:' .. name, 'partition') }
    for _, index in ipairs({ 'key-holders:', 'key-lines:', 'key-entries:', 'key-heads:', 'unkeyed:' }) do
      call('UNLINK', P .. index .. name)
    end
    if workflow.partition then call('HSET', P .. 'workflow:' .. name, 'key_rule', rule, unpack(terms)) end
    if rule ~= '' and has_live_runs(name) then
      call('ZUNIONSTORE', P .. 'unkeyed:' .. name, 2, P .. 'active:' .. name, P .. 'queued:' .. name)
      call('SADD', P .. 'rekeying', name)
    elseif name ~= latest and has_live_runs(name) then
      wake_at(workflow, now_us)
    end
  end
end

-- For when a workflow has gained or lost a former name.
local function rekey_kin(name)
  local latest = last_name_of(name)
  if (call('HGET', P .. 'workflow:' .. latest, 'key_rule') or '') ~= '' then rekey(latest) end
end
