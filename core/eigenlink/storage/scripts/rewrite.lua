#!lua flags=allow-oom
-- uses: history catalogue tallies orders
-- Replaces whole histories, if none has changed since it was read. No records erases the user.
-- ARGV: interactions for the stream; the time; MessagePack of the changes to the tallies, and of the
-- pages to forget if no event is left on them, each as its item numbers; then user, revision (or ''
-- for any), records.
local changes, orphans = cmsgpack.unpack(ARGV[3])
local old = {}
for i = 4, #ARGV, 3 do
  old[i] = read_head(call('HGET', heads, ARGV[i]))
  if ARGV[i + 1] ~= '' and old[i].revision ~= tonumber(ARGV[i + 1]) then return 0 end
end

-- Purchases follow their records to another user, and go with them.
local IN_ORDER, FLAGS_OFFSET = 4, 15
local function note_purchases(records, owners, user)
  for at = 1 + FLAGS_OFFSET, #records, RECORD do
    if bit.band(string.byte(records, at), IN_ORDER) > 0 then owners[struct.unpack('<I4', records, at + 1)] = user end
  end
end
if call('EXISTS', orders_key) == 1 then
  local before, after = {}, {}
  for i = 4, #ARGV, 3 do
    for _, chunk in ipairs(call('LRANGE', prefix .. 'archive:' .. old[i].archive, 0, -1)) do
      note_purchases(chunk, before, ARGV[i])
    end
    note_purchases(old[i].records, before, ARGV[i])
    note_purchases(ARGV[i + 2], after, ARGV[i])
  end
  for sequence, user in pairs(before) do
    local _, order = purchase_at(sequence)
    if not after[sequence] then
      remove_purchase(sequence)
    elseif order and after[sequence] ~= user then
      put_purchase(sequence, after[sequence], order)
    end
  end
end

local revision, growth = call('HINCRBY', meta, 'revision', 1), 0
for i = 4, #ARGV, 3 do
  local user, head, records = ARGV[i], old[i], ARGV[i + 2]
  growth = growth + (#records - #head.records - head.chunks * CHUNK_BYTES) / RECORD
  if call('EXISTS', prefix .. 'frozen') == 1 then  -- a backup is under way: see freeze.lua
    local archived = table.concat(call('LRANGE', prefix .. 'archive:' .. head.archive, 0, -1))
    call('HSETNX', prefix .. 'frozen', user, archived .. head.records)
  end
  call('UNLINK', prefix .. 'archive:' .. head.archive, prefix .. 'seen:' .. head.archive, prefix .. 'list:' .. user)
  call('HDEL', prefix .. 'folded', user)
  call('HDEL', prefix .. 'places', user)
  call('ZREM', prefix .. 'active', user)
  if records == '' then
    call('HDEL', heads, user)
    call('SREM', prefix .. 'dirty', user)
  else
    call('HSET', heads, user, sealed(false, records, revision))
    if call('HGET', meta, 'model') ~= '' then call('SADD', prefix .. 'dirty', user) end
  end
end
add_to_stream(ARGV[1], tally(changes, growth))

-- What the owner has listed, hidden, deleted or boosted is theirs, and stays.
local function is_unused(numbers)
  for _, number in ipairs(numbers) do
    if not has_no_events(number) then return false end
    local entry = read_entry(number)
    if entry.listed or entry.hidden or entry.deleted or (entry.boost or 1) ~= 1 then return false end
  end
  return true
end

for _, numbers in ipairs(orphans) do
  if is_unused(numbers) then
    for _, number in ipairs(numbers) do forget(number) end
  end
end
call('HINCRBY', meta, 'rewrites', 1)
call('HSETNX', meta, 'erased_at', ARGV[2])
return 1
