#!lua flags=allow-oom
-- Takes, renews or (with 0 milliseconds) gives up a lease. Its last taker is remembered beyond it,
-- so that a holder who stalled can go on only if nobody has done the work meanwhile.
-- ARGV: its name; the holder; milliseconds; 'take', for a new holder.
-- The key holds the lease's length. One with more time left was taken under a clock that was ahead.
local key = prefix .. 'lease:' .. ARGV[1]
local taker = key .. ':taker'
if ARGV[4] then
  if call('PTTL', key) > 0 and call('PTTL', key) <= tonumber(call('GET', key)) then return 0 end
elseif call('GET', taker) ~= ARGV[2] then
  return 0
end
if ARGV[3] == '0' then
  call('DEL', key, taker)
else
  call('SET', key, ARGV[3], 'PX', ARGV[3])
  call('SET', taker, ARGV[2], 'EX', 86400)
end
return 1
