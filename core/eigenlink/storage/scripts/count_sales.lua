#!lua
-- Adds to days' sales. A field is a position in `Sold`, and then @ and the placement, if any.
-- Anyone can name a placement, so those past a day's limit are counted under the empty name.
-- ARGV: MessagePack of that limit, and of rows of a key, its expiry, a placement and four amounts.
local most, rows = cmsgpack.unpack(ARGV[1])
for _, row in ipairs(rows) do
  local key, placement = prefix .. row[1], row[3]
  local is_known = placement == '' or call('HEXISTS', key, '1' .. placement) == 1
  if not is_known and call('HLEN', key) >= 4 * most then placement = '@' end
  for position, amount in ipairs(row[4]) do call('HINCRBYFLOAT', key, position .. placement, amount) end
  call('EXPIREAT', key, row[2])
end
return 1
