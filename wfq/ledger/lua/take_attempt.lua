-- A slot reports on its last attempt, if it has one, and claims its next. It looks in its queues in
-- the order given, and finding nothing sits idle for `patience` ms. With a patience of 0 it takes
-- only what it was handed meanwhile. Returns the report's verdict, and 'sitting', 'leaving', or an
-- attempt's id and its claim.
--
-- The slot cannot know what it claimed if the reply is lost, so `seat:<seat>` notes that, with the
-- call's number. A call that the network held back until after a later one then claims nothing.
--@use claiming
--@use reporting
local seat, number, token, patience = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local worker, queues, key = cjson.decode(ARGV[5]), cjson.decode(ARGV[6]), P .. 'seat:' .. seat
local NOTE_LIFE, MOST_STALE_HINTS = 3600000, 50
local CLAIM_NOTE_LIFE = 30 * 86400000 -- A Mac that slept through the reply asks again on waking.

local noted, noted_token, noted_id = string.match(call('GET', key) or '0  ', '^(%d+) (%S*) (.*)')
if tonumber(noted) > tonumber(number) then return { 'stale', 'leaving' } end

local verdict = ARGV[7] and report(unpack(ARGV, 7)) or ''
serve_lines()

local function answer(word, claimed)
  call('SET', key, number .. ' ' .. token .. ' ' .. (claimed and word or ''),
    'PX', claimed and CLAIM_NOTE_LIFE or NOTE_LIFE)
  return { verdict, word, claimed }
end

local function take(id)
  local claimed = id and claim(id, token, worker)
  serve_lines()
  return claimed and answer(id, claimed)
end

local taken = noted_token == token and take(noted_id ~= '' and noted_id or stand_up(seat, queues))
if taken then return taken end
if patience == 0 then return answer('leaving') end

local stale = 0
for _, queue in ipairs(queues) do
  for hint in function() return call('RPOP', P .. 'queue:' .. queue) or nil end do
    taken = take(string.match(hint, '"delivery_tag": ?"([^"]+)"'))
    if taken then return taken end
    stale = stale + 1
    if stale == MOST_STALE_HINTS then return answer('leaving') end
  end
end
sit_down(seat, queues, patience)
return answer('sitting')
