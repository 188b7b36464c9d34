-- A login to the pages. Past the most that a token may have, its oldest ends.
local session, token, record, life, most = unpack(ARGV)
local logins = P .. 'logins:' .. token
call('SET', P .. 'session:' .. session, record, 'EX', life)
call('LREM', logins, 0, session)
if call('LPUSH', logins, session) > tonumber(most) then
  call('DEL', P .. 'session:' .. call('RPOP', logins))
end
call('EXPIRE', logins, life)
