-- Switches workflows and the configuration to other versions, or takes them away, in one step, and
-- adds to the history of each that changed. Returns 'done' and the change's number, which is 0 if
-- nothing differed, or else 'overtaken', 'edited' or 'missing' and a name.
--@use admission
--@use retention
--@use schedules
--@use triggers
--@use versions
local change = cjson.decode(ARGV[1])

local function install_workflow(name, workflow)
  local key = P .. 'workflow:' .. name
  local was, fields = fields_of(key, 'key_rule', 'max_runs', 'renamed_to', 'enabled'), workflow.fields
  call('HSETNX', key, 'created_at', now)
  for field, value in pairs(fields) do call('HSET', key, field, value) end
  if was.enabled == '0' and fields.enabled == '1' then expect_runs(name) end
  call('HDEL', key, 'renamed_to')
  call('SADD', P .. 'workflows', name)
  local resized = fields.key_rule ~= '' and tonumber(was.max_runs) ~= fields.max_runs
  if (was.key_rule or '') ~= fields.key_rule or resized then rekey(name) end
  if was.renamed_to then
    rekey_kin(name)
    rekey_kin(was.renamed_to)
  end
  for _, queue in ipairs(workflow.queues) do call('SADD', P .. 'queues', queue) end
  set_triggers(name, workflow.triggers)
  set_schedules(name, workflow.schedules, workflow.pauses or {})
  set_sources(name, workflow.sources)
  seat_waiters(workflow_of(name))
end

local function install_config(config)
  note_key_period(tonumber(config['retention.keys']))
  call('DEL', P .. 'config')
  for field, value in pairs(config) do call('HSET', P .. 'config', field, value) end
end

-- The edits to its schedules that no file is known to have. A rollback returns to the earlier ones.
local function note_edits(version)
  local key, edits = P .. 'schedule-edits', version.edits
  if change.action == 'rollback' and call('HEXISTS', key, version.name) == 1 then
    for _, record in ipairs(records_of(version.name, change.kept)) do
      if tonumber(record.origin) == version.links[1] then edits = record.edits end
    end
  end
  version.edits = edits
  if edits == '' then call('HDEL', key, version.name) else call('HSET', key, version.name, edits) end
end

local refusal, covered = nil, {}
local needs_the_name = change.action == 'rollback' or change.action == 'edit'
for _, version in ipairs(change.versions) do
  local name = version.name
  covered[name] = true
  if version.is_config then
    version.differs = call('HGET', P .. 'config', 'json') ~= (version.content.json or false)
  else
    local live = fields_of(P .. 'workflow:' .. name, 'bundle', 'renamed_to')
    version.differs, version.was_renamed = (live.bundle or '') ~= version.digest, live.renamed_to
    if version.digest ~= '' and call('EXISTS', P .. 'blob:' .. version.digest) == 0 then
      refusal = { 'missing', name }
    end
    local edits = call('HGET', P .. 'schedule-edits', name)
    if edits and change.action == 'deploy' and change.since and version.differs
      and version.digest ~= '' and change.judged[name] ~= edits then
      refusal = { 'edited', name }
    end
  end
  local unseen = change.since and records_after(name, change.since) or {}
  for _, record in ipairs(unseen) do
    if record.token == change.token then return { 'done', record.number } end
  end
  if version.differs and (unseen[1] or needs_the_name and version.was_renamed) then
    refusal = { 'overtaken', name }
  end
end
for _, name in ipairs(change.complete and call('SMEMBERS', P .. 'versioned') or {}) do
  if not covered[name] and call('HEXISTS', P .. 'workflow:' .. name, 'bundle') == 1
    and records_after(name, change.since)[1] then
    refusal = { 'overtaken', name }
  end
end
if refusal or change.check_only then return refusal or { 'done', 0 } end

call('HSET', P .. 'meta', 'format', FORMAT)
local number
for _, version in ipairs(change.versions) do
  local signatures = P .. (version.is_config and 'config-signatures:' or 'signatures:')
  for key, made in pairs(version.signatures) do call('HSET', signatures .. version.digest, key, made) end
  if version.differs or change.action == 'deploy' then note_edits(version) end
  if version.differs then
    number = number or call('HINCRBY', P .. 'meta', 'last_change', 1)
    add_record(version, change, number)
  end
  if version.is_config then
    install_config(version.content)
  elseif version.digest ~= '' then
    install_workflow(version.name, version.content)
  elseif version.differs then
    undeploy(version.name)
    set_schedules(version.name, {}, {})
  end
end
if number then forget_lapsed_histories() end
return { 'done', number or 0 }
