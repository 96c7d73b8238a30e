#!lua
-- Adds to the links that users were shown. One who has been erased since then gets none.
-- ARGV: seconds to live; the most bytes; then user, packed items, and 1 if they had a history.
for i = 3, #ARGV, 3 do
  if ARGV[i + 2] == '0' or call('HEXISTS', prefix .. 'heads', ARGV[i]) == 1 then
    local key = prefix .. 'shown:' .. ARGV[i]
    call('SET', key, string.sub((call('GET', key) or '') .. ARGV[i + 1], -ARGV[2]), 'EX', ARGV[1])
  end
end
return 1
