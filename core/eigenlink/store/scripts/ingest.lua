#!lua
-- uses: history catalogue
-- Stores a batch of events, whole or not at all.
-- ARGV: the config tag that the batch was checked against, the packed rows, and then MessagePack:
--   users; ids of items that the caller has no number for (a row names the k-th as NEW + k);
--   retry ids by row; for each user whose archive was searched, how far; whether the key is public.
local ROW, NEW, UNDATED, NEGATIVE, KNOWN = 19, 2 ^ 31, 1, 1, 2
local STRANGERS_A_DAY, STRANGERS = 20000, 500000
local find, sub, pack, unpack_at = string.find, string.sub, struct.pack, struct.unpack

local site = call('HMGET', meta, 'config_tag', 'sequence', 'model', 'strangers')
if site[1] ~= ARGV[1] then return redis.error_reply('OUTDATED the settings have changed') end
local rows, sequence = ARGV[2], tonumber(site[2])
local users, unknown, retry_ids, searched, public = cmsgpack.unpack(ARGV[3])
local numbers, new = numbers_of(unknown)
if sequence + #rows / ROW >= 2 ^ 32 then return redis.error_reply('LIMIT a site holds 4 billion events') end
if public and #new > 0 then
  local today = call('GET', prefix .. 'strangers') or 0
  if today + #new > STRANGERS_A_DAY or site[4] + #new > STRANGERS then
    return redis.error_reply('LIMIT the public key may add 20,000 items a day, and 500,000 in all')
  end
end

-- Whether a record starts with these bytes.
local function holds(records, start)
  local at = find(records, start, 1, true)
  while at and at % RECORD ~= 1 do at = find(records, start, at + 1, true) end
  return at ~= nil
end

-- A user's head, with their last four items in `[1]` to `[4]`, where a run of one item counts once.
local function open_history(stored)
  local head = read_head(stored)
  local found = 0
  for at = #head.records - RECORD + 1, 1, -RECORD do
    local item = unpack_at('<I4', head.records, at)
    if item ~= head[found] then found = found + 1; head[found] = item end
    if found == 4 then break end
  end
  return head
end

local stored, histories, added = call_over('HMGET', heads, users), {}, {}
local opened, dated, retried = {}, {}, {}  -- what this batch has already brought
local steps, skipped, to_search = {}, {}, {}

for at = 1, #rows, ROW do
  local row = (at - 1) / ROW
  local user, item, seconds, rest, flags, note = unpack_at('<I2I4I4c7BB', rows, at)
  user = user + 1
  if item >= NEW then item = numbers[item - NEW + 1] end
  local head = histories[user]
  if not head then
    head = open_history(stored[user])
    histories[user], added[user] = head, {}
  end
  local record = pack('<I4I4c7BI4', item, seconds, rest, flags, sequence + 1)
  local in_head = head.revision > 0 and holds(head.records, sub(record, 1, 4))
  local in_archive = head.archive > 0 and may_be_sealed(head, item)

  local repeated, retry_id = note == KNOWN, retry_ids[row]
  if retry_id then
    repeated = repeated or retried[retry_id] or call('EXISTS', prefix .. 'id:' .. retry_id) == 1
    retried[retry_id] = retried[retry_id] or not repeated
  end
  if not repeated and flags % 2 ~= UNDATED then
    local identity = sub(record, 1, 15)
    local key = sub(rows, at, at + 1) .. identity
    repeated = dated[key] or (in_head and holds(head.records, identity))
    dated[key] = true
    -- Searching an archive here would hold up every other client, so the caller does it.
    if in_archive and seconds <= head.newest and searched[user - 1] ~= head.archive .. ':' .. head.chunks then
      to_search[user - 1] = true
    end
  end

  if repeated then
    skipped[#skipped + 1] = row
  else
    sequence = sequence + 1
    local mine, pair = added[user], item * 16384 + user
    mine[#mine + 1] = record
    if not (in_head or in_archive or opened[pair] or note == NEGATIVE) then
      steps[#steps + 1] = pack('<i4I4i4i4i4i4', item, seconds, head[1] or -1, head[2] or -1, head[3] or -1, head[4] or -1)
    end
    opened[pair] = true
    if item ~= head[1] then head[1], head[2], head[3], head[4] = item, head[1], head[2], head[3] end
  end
end

if next(to_search) then
  local positions = {}
  for user in pairs(to_search) do positions[#positions + 1] = user end
  return {state(), {}, positions}
end

local count = sequence - site[2]
if count == 0 then return {state(), skipped, {}} end

if #new > 0 then
  local first = add_items(new)
  if public then
    for number = first, first + #new - 1 do change_entry(number, {stranger = true}) end
    call('HINCRBY', meta, 'strangers', #new)
    call('INCRBY', prefix .. 'strangers', #new)
    call('EXPIRE', prefix .. 'strangers', 86400, 'NX')
  end
end

local revision, fields, changed = call('HINCRBY', meta, 'revision', 1), {}, {}
for user = 1, #users do
  local mine = added[user]
  if mine and mine[1] then
    local head, n = histories[user], #changed + 1
    changed[n], fields[2 * n - 1] = users[user], users[user]
    fields[2 * n] = sealed(head, head.records .. table.concat(mine), revision)
  end
end
call_over('HSET', heads, fields)
if site[3] ~= '' then call_over('SADD', prefix .. 'dirty', changed) end
for retry_id, is_new in pairs(retried) do
  if is_new then call('SET', prefix .. 'id:' .. retry_id, 1, 'EX', 86400) end
end
call('HINCRBY', meta, 'sequence', count)
feed(table.concat(steps), call('HINCRBY', meta, 'events', count))
return {state(), skipped, {}}
