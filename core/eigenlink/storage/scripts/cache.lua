#!lua
-- Writes cache entries, each only if its user's history is still the one that it was made from.
-- A list expires; the other caches are kept for the most recently active users. A user whose
-- `folded` entry is written, or who is gone, waits for a fold-in no longer.
-- ARGV: a list's seconds to live; how many users are active; then user, revision, cache, entry.
local active, done = prefix .. 'active', {}
for i = 3, #ARGV, 4 do
  local user, cache, entry = ARGV[i], ARGV[i + 2], ARGV[i + 3]
  local head = call('HGET', prefix .. 'heads', user)
  local current = head and struct.unpack('<I4', head) == tonumber(ARGV[i + 1])
  if current and cache == 'list' then
    call('SET', prefix .. 'list:' .. user, entry, 'EX', ARGV[1])
  elseif current then
    call('HSET', prefix .. cache, user, entry)
    if cache == 'places' then call('ZADD', active, call('HINCRBY', meta, 'placings', 1), user) end
  end
  if not head or (current and cache == 'folded') then done[#done + 1] = user end
end
call_over('SREM', prefix .. 'dirty', done)

local idle = call('ZRANGE', active, 0, -ARGV[2] - 1)
call_over('ZREM', active, idle)
call_over('HDEL', prefix .. 'places', idle)
call_over('HDEL', prefix .. 'folded', idle)
