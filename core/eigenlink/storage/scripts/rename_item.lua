#!lua flags=allow-oom
-- uses: catalogue
-- Gives an item another id, for a migration. ARGV: its number; the id.
call('HDEL', prefix .. 'numbers', number_field(call('LINDEX', prefix .. 'ids', ARGV[1])))
call('HSET', prefix .. 'numbers', number_field(ARGV[2]), ARGV[1])
call('LSET', prefix .. 'ids', ARGV[1], ARGV[2])
