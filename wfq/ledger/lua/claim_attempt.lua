-- A worker asks to start the attempt whose hint Celery gave it.
--@use claiming
local claimed = claim(ARGV[1], ARGV[2], cjson.decode(ARGV[3]))
serve_lines()
return claimed
