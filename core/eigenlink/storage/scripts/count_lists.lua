#!lua
-- Counts lists as shown and clicked, each at most once. A click shows that its list was shown.
-- ARGV: MessagePack of the limits (see `Stats`) and the rows.
local limits, rows = cmsgpack.unpack(ARGV[1])
local SHOWN, CLICKED = 0, 1

-- True the first time. A minute's marks are spread over sets small enough to take 4 bytes each.
local function mark(row, what)
  local first = prefix .. 'marks:' .. row.minute .. ':' .. row.nonce % 64
  local key, overflow, member = first, 0, math.floor(row.nonce / 64) * 2 + what
  while call('SCARD', key) >= 512 do
    if call('SISMEMBER', key, member) == 1 then return false end
    overflow = overflow + 1
    key = first .. ':' .. overflow
  end
  local is_new = call('SADD', key, member) == 1
  call('EXPIREAT', key, (row.minute + 2) * 60 + row.seconds, 'NX')
  call('EXPIREAT', key, (row.minute + 2) * 60 + row.seconds, 'GT')
  return is_new
end

-- Anyone can name a placement. Half the room is kept for the back end's, and for yesterday's.
local function placement_of(row)
  local key, field = prefix .. 'day:' .. row.day, 'shown:' .. row.placement
  if call('HEXISTS', key, field) == 1 then return row.placement end
  local known = row.trusted or call('HEXISTS', prefix .. 'day:' .. row.day - 1, field) == 1
  local room = known and limits.placements or limits.placements / 2
  return tonumber(call('HGET', key, 'placements') or 0) < room and row.placement or ''
end

local function add(row, what, count)
  local key, expiry = prefix .. 'day:' .. row.day, (row.day + limits.days) * 86400
  local placement = placement_of(row)
  call('HINCRBY', key, 'placements', call('HSETNX', key, 'shown:' .. placement, 0))
  call('HINCRBY', key, (what == SHOWN and 'shown:' or 'clicked:') .. placement, count)
  call('EXPIREAT', key, expiry)
  if row.comparison ~= '' then
    key = prefix .. 'trial:' .. row.day .. ':' .. row.comparison
    call('BITFIELD', key, 'OVERFLOW', 'SAT', 'INCRBY', 'u32', '#' .. row.group * 2 + what, count)
    call('EXPIREAT', key, expiry)
    call('ZADD', prefix .. 'comparisons', 'GT', row.time, row.comparison)
    call('EXPIRE', prefix .. 'comparisons', limits.days * 86400)
  end
end

for _, row in ipairs(rows) do
  if row.served > 0 then
    add(row, SHOWN, row.served)
  else
    if not row.trusted and mark(row, SHOWN) then add(row, SHOWN, 1) end
    if row.clicked and mark(row, CLICKED) then add(row, CLICKED, 1) end
  end
end
