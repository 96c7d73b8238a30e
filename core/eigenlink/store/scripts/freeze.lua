#!lua flags=allow-oom
-- While `frozen` exists, a rewrite sets the old history aside there. Its field '' names the backup.
-- ARGV: the backup's token; the seconds to keep the hash; 'begin', which returns the meta hash.
local frozen = prefix .. 'frozen'
if ARGV[3] then
  call('UNLINK', frozen)
  call('HSET', frozen, '', ARGV[1])
elseif call('HGET', frozen, '') ~= ARGV[1] then
  return false
end
call('EXPIRE', frozen, ARGV[2])
return ARGV[3] and call('HGETALL', meta) or 1
