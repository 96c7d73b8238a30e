#!lua
-- uses: history catalogue tallies orders
-- Stores a batch of events in one step.
-- ARGV: the config tag that the batch was checked against, the packed rows, and then MessagePack:
--   users; ids of items that the caller has no number for (a row names the k-th as NEW + k);
--   items' other numbers, from before they were known to be one page;
--   retry ids by row; for each user whose archive was searched, how far; the revision of the
--   catalogue that the numbers are from; under the public key, each unknown id's daily quota;
--   the set of event types that are dislikes; orders by row; and the type of a purchase.
-- Returns the site's state; the rows that were stored before; the rows that are over a quota; the
-- browsers' purchases that these supersede, for the caller to remove; and the users whose archives
-- the caller must search first. With any of those last, nothing is written.
local ROW, NEW, UNDATED, NEGATIVE, KNOWN = 19, 2 ^ 31, 1, 1, 2
local CRAWL_EVENTS, VISITOR_ONLY = 5000, -2  -- see models/popularity/interactions.py
local find, sub, pack, unpack_at = string.find, string.sub, struct.pack, struct.unpack

local site = call('HMGET', meta, 'config_tag', 'sequence', 'model', 'forgotten_at')
if site[1] ~= ARGV[1] then return redis.error_reply('OUTDATED the settings have changed') end
local rows, sequence = ARGV[2], tonumber(site[2])
local users, unknown, aliases, retry_ids, searched, catalogue, quotas, is_dislike, order_ids, purchase_type = cmsgpack.unpack(ARGV[3])
if catalogue < tonumber(site[4] or 0) then return redis.error_reply('OUTDATED an item has been forgotten') end
if sequence + #rows / ROW >= 2 ^ 32 then return redis.error_reply('LIMIT a site holds 4 billion events') end

local used = {}  -- of each quota, by this batch
local function is_within_quota(position)
  local name, limit = unpack(quotas[position])
  local count = (used[name] or 0) + 1
  if count + (call('GET', prefix .. 'quota:' .. name) or 0) > limit then return false end
  used[name] = count
  return true
end
local numbers, new = numbers_of(unknown, quotas and is_within_quota)

-- Whether a record starts with these bytes. Records of the types in `ignored` don't count.
local TYPE_OFFSET = 14
local function holds(records, start, ignored)
  local at = find(records, start, 1, true)
  while at and (at % RECORD ~= 1 or ignored and ignored[string.byte(records, at + TYPE_OFFSET)]) do
    at = find(records, start, at + 1, true)
  end
  return at ~= nil
end

-- Whether a head holds any of these items, whether it holds this very event under one of them, and
-- whether its archive may hold any.
local function find_aliases(head, items, record)
  local in_head, has_event, in_archive = false, false, false
  for _, item in ipairs(items) do
    in_head = in_head or holds(head.records, pack('<I', item))
    has_event = has_event or holds(head.records, pack('<I', item) .. sub(record, 5, 15))
    in_archive = in_archive or may_be_sealed(head, item)
  end
  return in_head, has_event, in_archive
end

-- Whether a head holds an event on this item, under any of its numbers, that is no dislike.
local function holds_visit(head, item)
  for _, number in ipairs(aliases[item] or {}) do
    if holds(head.records, pack('<I', number), is_dislike) then return true end
  end
  return holds(head.records, pack('<I', item), is_dislike)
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
      local is_visit = not is_dislike[string.byte(records, at + TYPE_OFFSET)]
      if is_visit and item ~= user[found] then found = found + 1; user[found] = item end
      if found == 4 then break end
    end
  end
  return user
end

local stored, states = call_over('HMGET', heads, users), {}
local opened, visited, dated, retried = {}, {}, {}, {}  -- what this batch has already brought
local interactions, interaction_count, skipped, refused, to_search = {}, 0, {}, {}, {}
local changes = {}  -- to the tallies
local orders = next(order_ids) and open_orders(quotas)

-- A buyer's first purchase of an item counts for best sellers at once, and others at the next refit.
local SALES_KEPT, sales, bought, not_purchases = 20000, {}, {}, nil
local function note_sale(head, record, pair)
  if not not_purchases then
    not_purchases = {}
    for type = 0, 255 do not_purchases[type] = type ~= purchase_type end
  end
  local item, seconds = unpack_at('<I4I4', record)
  if not (bought[pair] or head and (holds(head.records, sub(record, 1, 4), not_purchases) or may_be_sealed(head, item))) then
    sales[#sales + 1] = sequence
    sales[#sales + 1] = pack('<I4I4I4', item, seconds, sequence)
  end
  bought[pair] = true
end

local function take(row, at, position, item, seconds, rest, flags, note)
  local user = states[position + 1]
  if not user then
    user = open_user(stored[position + 1])
    states[position + 1] = user
  end
  local head, record = user[HEAD], pack('<IIc7BI', item, seconds, rest, flags, sequence + 1)
  local in_head = head and holds(head.records, sub(record, 1, 4))
  local in_archive = head and may_be_sealed(head, item)
  local has_event = false
  if head and aliases[item] then
    local alias_in_head, alias_in_archive
    alias_in_head, has_event, alias_in_archive = find_aliases(head, aliases[item], record)
    in_head, in_archive = in_head or alias_in_head, in_archive or alias_in_archive
  end

  local repeated, retry_id = note == KNOWN, retry_ids[row]
  if retry_id then
    repeated = repeated or retried[retry_id] or call('EXISTS', prefix .. 'id:' .. retry_id) == 1
    retried[retry_id] = retried[retry_id] or not repeated
  end
  local order = orders and order_ids[row]
  local purchase = order and sub(record, 1, 4) .. sub(record, 11, 14)
  if order then
    repeated = orders.has(order, users[position + 1], purchase) or repeated
  elseif not repeated and flags % 2 ~= UNDATED then
    local identity = sub(record, 1, 15)
    local key = sub(rows, at, at + 1) .. identity
    repeated = dated[key] or has_event or (in_head and holds(head.records, identity))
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
    if order then orders.add(order, users[position + 1], purchase, sequence) end
    if string.byte(rest, 7) == purchase_type then note_sale(head, record, pair) end
    local is_repeat = in_head or in_archive or opened[pair]
    changes[item] = (changes[item] or 0) + (is_repeat and 1 or VISITOR + 1)
    local was_visited = in_archive or visited[pair] or in_head and holds_visit(head, item)
    if not was_visited and note ~= NEGATIVE then
      interaction_count = interaction_count + 1
      local before = user[HELD] + count > CRAWL_EVENTS and VISITOR_ONLY or last
      interactions[interaction_count] = pack('<iIiiii', item, seconds, before, user[2], user[3], user[4])
    end
    opened[pair] = true
    if note ~= NEGATIVE then
      visited[pair] = true
      if item ~= last then user[1], user[2], user[3], user[4] = item, last, user[2], user[3] end
    end
  end
end

for row = 0, #rows / ROW - 1 do
  local at = row * ROW + 1
  local position, item, seconds, rest, flags, note = unpack_at('<HIIc7BB', rows, at)
  if item >= NEW then item = numbers[item - NEW + 1] end
  if item then
    take(row, at, position, item, seconds, rest, flags, note)
  else
    refused[#refused + 1] = row
  end
end

if next(to_search) then
  local positions = {}
  for user in pairs(to_search) do positions[#positions + 1] = user end
  return {state(), {}, {}, {}, positions}
end

local count, superseded = sequence - site[2], orders and orders.superseded or {}
if count == 0 then return {state(), skipped, refused, superseded, {}} end

if #new > 0 then
  local first = add_items(new)
  for number = first, first + #new - 1 do
    if not changes[number] then
      forget(number)  -- only a retry named it, of an event that has been erased since
    elseif quotas then
      change_entry(number, {stranger = true})  -- `Entry.unverified`
    end
  end
  for name, items in pairs(used) do
    call('INCRBY', prefix .. 'quota:' .. name, items)
    call('EXPIRE', prefix .. 'quota:' .. name, 86400, 'LT')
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
if orders then orders.commit() end
if #sales > 0 then
  call_over('ZADD', prefix .. 'sales', sales)
  call('ZREMRANGEBYRANK', prefix .. 'sales', 0, -SALES_KEPT - 1)
end
call('HINCRBY', meta, 'sequence', count)
add_to_stream(table.concat(interactions), tally(changes, count))
return {state(), skipped, refused, superseded, {}}
