#!lua flags=no-writes
-- All that a read needs, in one round trip.
-- ARGV: how far the caller has read the stream (or -1 for none of it); a user.
local ends = call('HMGET', meta, 'feed_end', 'steps')
local from, entries, tallies = tonumber(ARGV[1]), {}, false
if from >= 0 and from < tonumber(ends[1]) then
  entries = call('LRANGE', prefix .. 'feed', from - ends[1], -1)
  -- The stream has dropped entries that the caller has not read, so it needs the visitors in them.
  if #entries < ends[1] - from then tallies = call('GET', prefix .. 'tallies') end
end
local head = ARGV[2] ~= '' and call('HGET', prefix .. 'heads', ARGV[2])
local list = head and call('GET', prefix .. 'list:' .. ARGV[2])
local folded = head and call('HGET', prefix .. 'folded', ARGV[2])
local shown = ARGV[2] ~= '' and call('GET', prefix .. 'shown:' .. ARGV[2])
return {state(), tonumber(ends[1]), tonumber(ends[2]), entries, tallies, head, list, folded, shown}
