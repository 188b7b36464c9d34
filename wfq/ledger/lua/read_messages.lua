-- A queue's oldest messages, which stay where they are: for each its entry, its id and its body,
-- or false for a field that it lacks. Those whose id has been used are deleted on the way.
--@use messages
local queue, most, most_bytes, longest_body, longest_id = ARGV[1], tonumber(ARGV[2]),
  tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local MOST_READ = 500

local stream, found, from, bytes = stream_of(queue), {}, '-', 0
for _ = 1, MOST_READ do
  local entry = call('XRANGE', stream, from, '+', 'COUNT', 1)[1]
  if not entry then break end
  local fields = table_of(entry[2])
  local id = fields.id ~= '' and fields.id and string.sub(fields.id, 1, longest_id + 1)
  local body = fields.body and string.sub(fields.body, 1, longest_body + 1)
  local to_claim = id and #id <= longest_id and not fields.claimed
  if to_claim and not claim_id(queue, id, entry[1], setting('retention.message_ids')) then
    call('XDEL', stream, entry[1])
  else
    table.insert(found, { entry[1], id or false, body or false })
    bytes = bytes + #(body or '')
  end
  if #found == most or bytes >= most_bytes or entry[1] == '18446744073709551615-18446744073709551615' then
    break
  end
  from = '(' .. entry[1]
end
return found
