-- How each of these workflows stands, as one JSON text, which is quickest to read. It writes nothing.
--@use holds
--@use names
local fleet_from = tonumber(call('HGET', P .. 'meta', 'expected_from')) or 0
local ENDS = { 'succeeded', 'failed', 'abandoned', 'timed_out', 'stopped' }
local FIELDS = {}
for index, status in ipairs(ENDS) do
  FIELDS[index], FIELDS[#ENDS + index] = 'runs:' .. status, 'ended_at:' .. status
end

-- Totals outlive ledger lines, but they are filed by the name that a run had.
local function add_runs(row, name)
  local totals = call('HMGET', P .. 'totals:' .. name, unpack(FIELDS))
  for index, status in ipairs(ENDS) do
    local ended = tonumber(totals[#ENDS + index]) or 0
    row.runs = row.runs + (totals[index] or 0)
    if ended > row.ended then row.ended, row.status = ended, status end
  end
  row.live = row.live + call('SCARD', P .. 'active:' .. name) + call('SCARD', P .. 'children:' .. name)
    + call('ZCOUNT', P .. 'queued:' .. name, '-inf', now_us)
end

local function add_schedules(row)
  local texts = {}
  for _, text in ipairs(call('HVALS', P .. 'schedules:' .. row.name)) do
    local entry = cjson.decode(text)
    if not (entry.gone_at or entry.disabled) then
      if entry.paused then
        row.has_paused_schedule = true
      else
        table.insert(texts, entry.trigger)
        local due = tonumber(call('ZSCORE', P .. 'due', row.name .. ':' .. entry.identity))
        row.due = due and math.min(due, row.due or due) or row.due
      end
    end
  end
  table.sort(texts)
  row.schedules = '[' .. table.concat(texts, ',') .. ']'
end

local rows = {}
for _, name in ipairs(ARGV) do
  local workflow = fields_of(P .. 'workflow:' .. name, 'bundle', 'enabled', 'paused', 'hold',
    'renamed_to', 'scopes', 'created_at', 'expected_from', 'first_steps')
  workflow.name = name
  local row = { name = name, runs = 0, ended = 0, live = 0, lines = 0, entries = '' }
  row.bundle, row.renamed_to = workflow.bundle or nil, workflow.renamed_to or nil
  row.first_steps = workflow.first_steps or nil
  row.paused = workflow.enabled == '0' or workflow.paused ~= false
  row.all_paused = all_paused()
  row.held = #holds_on(workflow) > (row.all_paused and 1 or 0)
  row.expected_from = math.max(fleet_from, tonumber(workflow.expected_from or workflow.created_at) or 0)
  row.edited = call('HEXISTS', P .. 'schedule-edits', name) == 1
  if row.bundle then add_schedules(row) end
  for _, alias in ipairs(workflow.scopes and not row.renamed_to and aliases_of(name) or { name }) do
    add_runs(row, alias)
  end
  for _, scope in ipairs(workflow.scopes and scopes_of(name) or { name }) do
    local newest = call('XREVRANGE', P .. 'ledger:' .. scope, '+', '-', 'COUNT', 1)[1]
    if newest then
      row.lines = row.lines + call('XLEN', P .. 'ledger:' .. scope)
      row.entries = row.entries .. ' ' .. newest[1]
    end
  end
  table.insert(rows, cjson.encode(row))
end
return { now, '[' .. table.concat(rows, ',') .. ']' }
