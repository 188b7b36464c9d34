-- Raises one alert for each of these episodes that has had none.
for _, alert in ipairs(cjson.decode(ARGV[1])) do
  local name, episode, severity, message = unpack(alert)
  local noted, seen = string.match(call('HGET', P .. 'late', name) or '', '(%S+) (%S+)')
  if noted == episode and seen ~= 'told' then
    call('HSET', P .. 'late', name, episode .. ' told')
    raise_alert('late', severity, message, name)
  end
end
