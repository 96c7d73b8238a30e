#!lua flags=allow-oom
-- While `frozen` exists, a rewrite sets the old history aside there. Its field '' names the backup.
-- ARGV: the backup's token; the seconds to keep the hash; 'begin', which returns the meta hash.
local frozen = prefix .. 'frozen'
if not ARGV[3] and call('HGET', frozen, '') ~= ARGV[1] then return false end
if ARGV[3] or ARGV[2] == '0' then
  -- A purge during the backup has copied these erased histories into Redis's new files.
  if call('HLEN', frozen) > 1 then call('HSETNX', meta, 'erased_at', call('TIME')[1] .. '000') end
  call('UNLINK', frozen)
end
if ARGV[3] then call('HSET', frozen, '', ARGV[1]) end
call('EXPIRE', frozen, ARGV[2])
return ARGV[3] and call('HGETALL', meta) or 1
