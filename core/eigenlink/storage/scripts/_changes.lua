-- Changes to items' entries, with their texts, links and votes.

-- The fields that a source describes. `edited` names those that the owner has set, and each such
-- attribute as a dot and its name.
local DESCRIBED = {
  'listed', 'title', 'has_text', 'image', 'tags', 'published', 'expires', 'url', 'has_links',
  'group', 'language', 'unavailable', 'hidden',
}

local function set_of(names)
  local set = {}
  for _, name in ipairs(names or {}) do set[name] = true end
  return set
end

local function names_in(set)
  local names = {}
  for name in pairs(set) do names[#names + 1] = name end
  table.sort(names)
  return #names > 0 and names
end

-- Adds to `edited` each described field that these fields name. With `truthy`, it must have a value.
local function add_edits(edited, fields, truthy)
  for _, name in ipairs(DESCRIBED) do
    if fields[name] or (fields[name] == false and not truthy) then edited[name] = true end
  end
  for name in pairs(fields.attributes or {}) do edited['.' .. name] = true end
  for _, name in ipairs(fields.cleared_attributes or {}) do edited['.' .. name] = true end
  return names_in(edited)
end

-- Cuts a source's description down to what the source may change. The owner's edits stand, and
-- only the source that listed an item may clear a field of it, or take it away.
local function limit_to_source(entry, fields)
  local is_holder, edited = entry.source == fields.by, set_of(entry.edited)
  fields.source, fields.by = fields.by, nil
  if entry.deleted or (not fields.listed and entry.listed and not is_holder) then return {} end
  if not entry.source then fields.edited = add_edits(edited, entry, true) end
  if not fields.listed then
    if fields.gone then edited.listed = nil end
    fields.source, fields.edited = false, names_in(edited)
  elseif entry.source then
    fields.source = nil
  end
  for _, name in ipairs(DESCRIBED) do
    if edited[name] or (not fields[name] and not is_holder) then fields[name] = nil end
  end
  if fields.has_text == nil then fields.text = nil end
  if fields.has_links == nil then fields.links = nil end
  local attributes, cleared = fields.attributes or {}, {}
  for name in pairs(attributes) do
    if edited['.' .. name] then attributes[name] = nil end
  end
  for name in pairs(is_holder and entry.attributes or {}) do
    if attributes[name] == nil and not edited['.' .. name] then cleared[#cleared + 1] = name end
  end
  fields.attributes, fields.cleared_attributes = attributes, cleared
  return fields
end

local function merge_attributes(entry, fields)
  if fields.attributes then
    local merged = entry.attributes or {}
    for _, name in ipairs(fields.cleared_attributes or {}) do merged[name] = nil end
    for name, value in pairs(fields.attributes) do merged[name] = value end
    fields.attributes = next(merged) ~= nil and merged
  end
  fields.cleared_attributes = nil
end

local function change_item(number, fields)
  local entry = read_entry(number)
  if entry.forgotten then return end
  if fields.by then
    fields = limit_to_source(entry, fields)
  elseif fields.edited == nil and (entry.source or entry.edited) then
    local edited = add_edits(set_of(entry.edited), fields)
    if edited and #edited > #(entry.edited or {}) then fields.edited = edited end
  end
  merge_attributes(entry, fields)
  for field, hash in pairs({text = 'texts', links = 'links', votes = 'votes'}) do
    if fields[field] and fields[field] ~= '' then
      call('HSET', prefix .. hash, number, fields[field])
    elseif fields[field] ~= nil then
      call('HDEL', prefix .. hash, number)
    end
    fields[field] = nil
  end
  local rewritten = fields.rewritten
  fields.votes_seen, fields.rewritten = nil, nil
  if next(fields) then
    local revision = change_entry(number, fields)
    if rewritten then call('ZADD', prefix .. 'rewritten', revision, number) end
  end
end

-- `packed` is MessagePack of distinct items, and of the fields to change for each. An item is named
-- by its number, or by its id, which creates it unless a source is taking it away.
-- Returns 0, having written nothing, if anyone else has voted meanwhile.
local function change_items(packed)
  local items, changes = cmsgpack.unpack(packed)
  local ids, places = {}, {}
  for i, item in ipairs(items) do
    local seen = changes[i].votes_seen
    if seen and seen ~= (call('HGET', prefix .. 'votes', item) or '') then return 0 end
    if type(item) == 'string' then ids[#ids + 1], places[#places + 1] = item, i end
  end
  local numbers, new = numbers_of(ids, function(at)
    local fields = changes[places[at]]
    return fields.listed or not fields.by
  end)
  if #new > 0 then add_items(new) end
  for at, i in ipairs(places) do items[i] = numbers[at] end
  for i, fields in ipairs(changes) do
    if items[i] then change_item(items[i], fields) end
  end
  return 1
end
