#!lua
-- Counts rejections by cause, and keeps the causes that were seen last.
-- ARGV: the time; how many causes to keep; for how many seconds; then cause, count.
local times, counts = prefix .. 'rejected_at', prefix .. 'rejected'
for i = 4, #ARGV, 2 do
  call('ZADD', times, ARGV[1], ARGV[i])
  call('HINCRBY', counts, ARGV[i], ARGV[i + 1])
end
local expired = call('ZCOUNT', times, 0, ARGV[1] - ARGV[3])
local surplus = math.max(expired, call('ZCARD', times) - ARGV[2])
if surplus > 0 then
  local old = call('ZRANGE', times, 0, surplus - 1)
  call_over('ZREM', times, old)
  call_over('HDEL', counts, old)
end
call('EXPIRE', times, ARGV[3])
call('EXPIRE', counts, ARGV[3])
