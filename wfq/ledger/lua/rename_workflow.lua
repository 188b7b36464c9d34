-- Undeploys a workflow, and hands its runs, used keys, cursors and pause to another name.
--@use awaited_followers
--@use names
--@use schedules
--@use slot_keys
--@use triggers
local mark, old, new, at = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local old_key, new_key = P .. 'workflow:' .. old, P .. 'workflow:' .. new
local was = fields_of(old_key, 'created_at', 'paused', 'hold')
local CLOCK_SKEW = 60000

-- A workflow first deployed well after the rename is another, which has taken the old name.
if call('SADD', P .. 'renames', mark) == 0 or (tonumber(was.created_at) or 0) > at + CLOCK_SKEW then
  return
end

if call('HEXISTS', new_key, 'bundle') == 0 then
  await_follower(old, new)
  local cursors = P .. 'cursors:' .. new
  call('COPY', P .. 'cursors:' .. old, cursors, 'REPLACE')
  for _, id in ipairs(call('SMEMBERS', P .. 'triggers:' .. old)) do
    local identity, due = string.sub(id, #old + 2), tonumber(call('ZSCORE', P .. 'due', id))
    call('HSET', cursors, identity, call('HGET', P .. 'trigger:' .. id, 'cursor'))
    -- The new name has another stagger.
    if due and due > now then call('HSET', cursors, 'changed_at:' .. identity, now) end
    call('ZREM', P .. 'due', id)
  end
end
hand_over_schedules(old, new)
undeploy(old)

local scopes = table.concat(scopes_of(old), ' ') .. ' ' .. table.concat(scopes_of(new), ' ')
call('HSET', new_key, 'scopes', scopes)
local heir = call('HGET', new_key, 'renamed_to')
call('HDEL', new_key, 'renamed_to')
if was.paused then call('HSET', new_key, 'paused', 1) end
if was.hold then call('HSET', new_key, 'hold', was.hold) end
call('HSET', old_key, 'scopes', string.format('%s@%d', old, now_us), 'renamed_to', new)
call('HDEL', old_key, 'paused', 'hold')
rekey_kin(new)
if heir then rekey_kin(heir) end
