-- The fields of a run's hash that have changed since a reader saw entry number `seen` of its history.
-- A reader that has seen none, or one that a rollback has since replaced, is given them all.
-- Returns the history's length, a mark of its last entry, whether that is all, and the fields.
local run, seen, mark = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local key, history = P .. 'run:' .. run, P .. 'history:' .. run

local function mark_at(index) return redis.sha1hex(call('LINDEX', history, index) or '') end

local length, last = call('LLEN', history), mark_at(-1)
if seen == 0 or mark_at(seen - 1) ~= mark then return { length, last, 1, call('HGETALL', key) } end

local fields, given = {}, {}
local function give(name)
  local value = not given[name] and call('HGET', key, name)
  given[name] = true
  if value then
    fields[#fields + 1] = name
    fields[#fields + 1] = value
  end
end

give('progress')
for _, entry in ipairs(call('LRANGE', history, seen, -1)) do
  for instance in string.gmatch(string.match(entry, '"changed":"([^"]*)"') or '', '%S+') do
    give('step:' .. instance)
  end
end
return { length, last, 0, fields }
