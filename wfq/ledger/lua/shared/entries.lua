-- Entries of the ledger's stream.

local function time_of(entry) return tonumber(string.match(entry, '%d+')) end

local function is_before(entry, other)
  if time_of(entry) ~= time_of(other) then return time_of(entry) < time_of(other) end
  return tonumber(string.match(entry, '%d+$')) < tonumber(string.match(other, '%d+$'))
end

-- The first entry from `start` to `stop`, as a table of its fields and its `id`.
local function first_entry(start, stop)
  local found = call('XRANGE', P .. 'ledger', start, stop, 'COUNT', 1)[1]
  if not found then return nil end
  local entry = table_of(found[2])
  entry.id = found[1]
  return entry
end

-- Redis serves nobody else during a script, so one handles 200 ordinary lines or a few long ones.
local budget = 200
local function spend(entry) budget = budget - 1 - math.floor(#entry.line / 16384) end
