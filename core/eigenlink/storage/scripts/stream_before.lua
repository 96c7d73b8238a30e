#!lua flags=no-writes
-- The feed's last entries before a point, as far as it still holds them. ARGV: that point; how many.
local last = ARGV[1] - call('HGET', meta, 'feed_end') - 1
if -last > call('LLEN', prefix .. 'feed') then return {} end
return call('LRANGE', prefix .. 'feed', last - ARGV[2] + 1, last)
