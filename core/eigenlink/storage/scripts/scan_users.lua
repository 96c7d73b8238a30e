#!lua flags=no-writes
-- Takes small steps of HSCAN over the users, until those after the first hold more than were asked for.
-- ARGV: the cursor; how many. Returns each step's cursor with its users and heads.
local cursor, steps, count = ARGV[1], {}, 0
repeat
  local step = call('HSCAN', prefix .. 'heads', cursor, 'COUNT', 1)
  steps[#steps + 1], cursor, count = {cursor, step[2]}, step[1], count + #step[2] / 2
until cursor == '0' or count - #steps[1][2] / 2 > tonumber(ARGV[2])
return steps
