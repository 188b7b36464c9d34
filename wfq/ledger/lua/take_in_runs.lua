-- Takes in runs that this fleet did not make: each one's key and, where it is given, its line.
--@use names
for _, run in ipairs(cjson.decode(ARGV[1])) do
  local life = run.at + setting('retention.keys') - now
  if (run.keep_key or life > 0) and not user_of(run.workflow, run.key) then
    use_key(run.workflow, run.key, run.id, '', not run.keep_key and life or nil)
  end
  if run.line and call('HEXISTS', P .. 'ledger-ids', run.id) == 0 then
    call('SADD', P .. 'taken-in', run.id)
    append_line(run.workflow, run.id, run.line, 'taken_in', run.id)
  end
end
