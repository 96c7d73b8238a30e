#!lua flags=allow-oom
-- Sets fields of the meta hash if one field is still as the caller read it.
-- ARGV: that field, its value, then fields and values.
if (call('HGET', meta, ARGV[1]) or '') ~= ARGV[2] then return 0 end
call('HSET', meta, unpack(ARGV, 3))
return 1
