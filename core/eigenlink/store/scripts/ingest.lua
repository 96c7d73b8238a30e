#!lua
-- uses: history catalogue
-- Stores a batch of events, whole or not at all.
-- ARGV: the config tag that the batch was checked against, the packed rows, and then MessagePack:
--   users; ids of items that the caller has no number for (a row names the k-th as NEW + k);
--   items' other numbers, from before they were known to be one page;
--   retry ids by row; for each user whose archive was searched, how far; whether the key is public.
local ROW, NEW, UNDATED, NEGATIVE, KNOWN = 19, 2 ^ 31, 1, 1, 2
local CRAWL_EVENTS, QUIET = 5000, -2  -- see models/live.py
local STRANGERS_A_DAY, STRANGERS = 20000, 500000
local find, sub, pack, unpack_at = string.find, string.sub, struct.pack, struct.unpack

local site = call('HMGET', meta, 'config_tag', 'sequence', 'model', 'strangers')
if site[1] ~= ARGV[1] then return redis.error_reply('OUTDATED the settings have changed') end
local rows, sequence = ARGV[2], tonumber(site[2])
local users, unknown, aliases, retry_ids, searched, public = cmsgpack.unpack(ARGV[3])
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

local function holds_any(head, items)
  for _, item in ipairs(items) do
    if holds(head.records, pack('<I', item)) or may_be_sealed(head, item) then return true end
  end
end

-- What the batch needs of a user: their last four items, most recent first, where a run of one
-- item counts once; how many records it adds; those records; the stored head, if there is one;
-- and how many records are stored.
local COUNT, ADDED, HEAD, HELD = 5, 6, 7, 8
local function open_user(stored)
  local user = {-1, -1, -1, -1, 0, {false, false, false, false}, stored and read_head(stored), 0}
  if stored then
    local records, found = user[HEAD].records, 0
    user[HELD] = (#records + user[HEAD].chunks * CHUNK_BYTES) / RECORD
    for at = #records - RECORD + 1, 1, -RECORD do
      local item = unpack_at('<I4', records, at)
      if item ~= user[found] then found = found + 1; user[found] = item end
      if found == 4 then break end
    end
  end
  return user
end

local stored, states = call_over('HMGET', heads, users), {}
local opened, dated, retried = {}, {}, {}  -- what this batch has already brought
local steps, step_count, skipped, to_search = {}, 0, {}, {}

for row = 0, #rows / ROW - 1 do
  local at = row * ROW + 1
  local position, item, seconds, rest, flags, note = unpack_at('<HIIc7BB', rows, at)
  if item >= NEW then item = numbers[item - NEW + 1] end
  local user = states[position + 1]
  if not user then
    user = open_user(stored[position + 1])
    states[position + 1] = user
  end
  local head, record = user[HEAD], pack('<IIc7BI', item, seconds, rest, flags, sequence + 1)
  local in_head = head and holds(head.records, sub(record, 1, 4))
  local in_archive = head and may_be_sealed(head, item)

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
    if in_archive and seconds <= head.newest and searched[position] ~= head.archive .. ':' .. head.chunks then
      to_search[position] = true
    end
  end

  if repeated then
    skipped[#skipped + 1] = row
  else
    local count, pair, last = user[COUNT] + 1, item * 16384 + position, user[1]
    sequence, user[COUNT], user[ADDED][count] = sequence + 1, count, record
    local is_repeat = in_head or in_archive or opened[pair] or head and aliases[item] and holds_any(head, aliases[item])
    if not is_repeat and note ~= NEGATIVE then
      step_count = step_count + 1
      local before = user[HELD] + count > CRAWL_EVENTS and QUIET or last
      steps[step_count] = pack('<iIiiii', item, seconds, before, user[2], user[3], user[4])
    end
    opened[pair] = true
    if item ~= last then user[1], user[2], user[3], user[4] = item, last, user[2], user[3] end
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

local revision, fields, changed, n = call('HINCRBY', meta, 'revision', 1), {}, {}, 0
for position = 1, #users do
  local user = states[position]
  if user and user[COUNT] > 0 then
    local head, added = user[HEAD], table.concat(user[ADDED], '', 1, user[COUNT])
    n = n + 1
    changed[n], fields[2 * n - 1] = users[position], users[position]
    fields[2 * n] = sealed(head, head and head.records .. added or added, revision)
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
