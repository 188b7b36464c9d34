-- The coordinator's one write: state, history, timers, Celery messages, ledger lines and the inbox
-- position, all or nothing. It is fenced twice: the writer must hold the partition, and must have
-- started from the partition's last commit, which a rolled-back Redis no longer has.
-- Returns 1, or 0 if fenced.
--@use admission
--@use approvals
--@use attempts
--@use batches
--@use children
--@use links
--@use retention
--@use series
--@use totals
--@use waits
local partition, token, previous, commit, position = unpack(ARGV, 1, 5)
local FIRST_OPERATION = 6
local DONE_SIGNAL_LIFE = 30000

local key = P .. 'partition:' .. partition
local stored = fields_of(key, 'holder', 'commit')
if stored.commit == commit then return 1 end
if stored.holder ~= token or (stored.commit or '') ~= previous then return 0 end

local operations = {}

function operations.alert(...) raise_alert(...) end

function operations.answer(...) answer_parent(...) end

function operations.save(run, ...) call('HSET', P .. 'run:' .. run, ...) end

function operations.record(run, ...) call('RPUSH', P .. 'history:' .. run, ...) end

function operations.set_timer(run, timer, at)
  call('ZADD', P .. 'timers:' .. partition, at, 'run:' .. run .. ':' .. timer)
end

function operations.clear_timer(run, timer)
  call('ZREM', P .. 'timers:' .. partition, 'run:' .. run .. ':' .. timer)
end

function operations.dispatch(id, queue, safe, timeout, max_wait, wait, job, input, hint, limits, root)
  local attempt = { id = id, key = P .. 'attempt:' .. id, partition = partition, queue = queue }
  local more = {}
  if limits ~= '' then attempt.limits, more = limits, { 'limits', limits } end
  if root ~= '' then
    attempt.crowd = root .. ' ' .. limits .. ' ' .. queue
    more = { 'crowd', attempt.crowd, unpack(more) }
  end
  call('HSET', attempt.key, 'state', 'pending', 'partition', partition, 'queue', queue,
    'safe', safe, 'timeout', timeout, 'max_wait', max_wait, 'dispatched_at', now,
    'job', job, 'input', input, 'hint', hint, unpack(more))
  if wait ~= '' then judge_at(attempt, now + wait) end
  begin_waiting(attempt, hint)
end

function operations.park(...) park(partition, ...) end

function operations.listen(...) listen(partition, ...) end

function operations.start_run(...) start_child(partition, ...) end

function operations.cancel(id, even_if_claimed)
  local attempt = attempt_of(id)
  if attempt.state == 'pending' then
    end_pending(attempt, 'withdrawn')
  elseif attempt.held and even_if_claimed == '1' then
    end_held(attempt, 'cut')
    note_cut(attempt)
  elseif attempt.state == 'child' and even_if_claimed == '1' then
    stop_child(attempt)
  end
end

function operations.finish(run, workflow_name, bundle, line, status, milliseconds, retention, confidential)
  local is_child = call('SREM', P .. 'children:' .. workflow_name, run) == 1
  if not is_child then hand_over(workflow_name, run, status, confidential) end
  append_line(workflow_name, run, line)
  leave_series(workflow_name, run)
  close_batch(run, status)
  retire_with_children(run, bundle, status, tonumber(retention) or setting(retention))
  count_run(workflow_name, status, tonumber(milliseconds))
  call('RPUSH', P .. 'done:' .. run, 1)
  call('PEXPIRE', P .. 'done:' .. run, DONE_SIGNAL_LIFE)
  if is_child then return end
  dismiss(workflow_of(workflow_name), run)
end

call('HSET', key, 'commit', commit, 'position', position)
call('HINCRBY', key, 'commits', 1)
local time, sequence = string.match(position, '(%d+)-(%d+)')
call('XTRIM', P .. 'inbox:' .. partition, 'MINID', time .. '-' .. (sequence + 1))

local index = FIRST_OPERATION
while index <= #ARGV do
  local last = index + 1 + ARGV[index + 1]
  operations[ARGV[index]](unpack(ARGV, index + 2, last))
  index = last + 1
end
serve_lines()
return 1
