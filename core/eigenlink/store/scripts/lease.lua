#!lua flags=allow-oom
-- Takes, renews or (with 0 milliseconds) gives up a lease. ARGV: its name, the holder, milliseconds.
local key = prefix .. 'lease:' .. ARGV[1]
if (call('GET', key) or ARGV[2]) ~= ARGV[2] then return 0 end
if ARGV[3] == '0' then call('DEL', key) else call('SET', key, ARGV[2], 'PX', ARGV[3]) end
return 1
