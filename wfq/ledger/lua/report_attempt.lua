-- A worker says how its attempt ended.
--@use reporting
local verdict = report(unpack(ARGV))
serve_lines()
return verdict
