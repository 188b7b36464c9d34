-- Lists a bundle and counts it as a user of its parts, each `blob:<hash>`, `queue:<needs>`,
-- `events:<namespace>:<name>` or `pinned-by:<another bundle>`. From here on none of them is pruned,
-- so the caller need write only the blobs that this returns.
--@use retention
local bundle, missing = ARGV[1], {}
call('ZADD', P .. 'bundles', 'GT', now + BUNDLE_GRACE, bundle)
for index = 2, #ARGV do
  local part = ARGV[index]
  if call('SADD', P .. 'parts:' .. bundle, part) == 1 then
    call('HINCRBY', P .. 'part-users', part, 1)
  end
  local kind, name = string.match(part, '^(.-):(.*)')
  if kind == 'pinned-by' then
    call('SADD', P .. part, bundle)
  elseif kind == 'queue' then
    call('SADD', P .. 'queues', name)
  elseif kind == 'blob' and call('EXISTS', P .. part) == 0 then
    table.insert(missing, name)
  end
end
return missing
