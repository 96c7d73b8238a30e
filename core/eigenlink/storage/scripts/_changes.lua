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

local function is_same(one, other)
  if type(one) == 'table' and type(other) == 'table' then return cmsgpack.pack(one) == cmsgpack.pack(other) end
  return one == other
end

-- Returns whether the ranker's reading of the item changes at once. Numbers wait for a refit.
local function merge_attributes(entry, fields)
  local changes, cleared, is_reworded = fields.attributes, fields.cleared_attributes, false
  fields.cleared_attributes = nil
  if not changes then return changes == false and entry.attributes ~= nil end
  local merged, has_changed = entry.attributes or {}, false
  local function set(name, value)
    if is_same(merged[name], value) then return end
    local kind = type(value == nil and merged[name] or value)
    is_reworded = is_reworded or ((kind == 'string' or kind == 'table') and name:sub(1, 1) ~= '_')
    if value ~= nil then call('SADD', prefix .. 'attributes', type(value) .. ' ' .. name) end
    merged[name], has_changed = value, true
  end
  for _, name in ipairs(cleared or {}) do set(name, nil) end
  for name, value in pairs(changes) do set(name, value) end
  if has_changed then fields.attributes = next(merged) ~= nil and merged else fields.attributes = nil end
  return is_reworded
end

-- Hiding an item, or grouping it, changes whether its words are indexed.
local WORDS = set_of({'title', 'said_title', 'agreed_title', 'tags', 'hidden', 'group'})
-- These change often, and decide only whether the item itself may be in a list.
local MINOR = set_of({'attributes', 'unavailable', 'edited'})

-- Only what differs from the stored item is written, so sending a whole feed again costs nothing.
local function change_item(number, fields)
  local entry, is_reworded = read_entry(number), fields.rewritten
  if entry.forgotten then return end
  if fields.by then
    fields = limit_to_source(entry, fields)
  elseif fields.edited == nil and (entry.source or entry.edited) then
    fields.edited = add_edits(set_of(entry.edited), fields)
  end
  is_reworded = merge_attributes(entry, fields) or is_reworded
  for field, hash in pairs({text = 'texts', links = 'links', votes = 'votes'}) do
    local value = fields[field] ~= '' and fields[field]
    if value ~= nil and value ~= call('HGET', prefix .. hash, number) then
      if value then call('HSET', prefix .. hash, number, value) else call('HDEL', prefix .. hash, number) end
      is_reworded = is_reworded or field ~= 'votes'
    end
    fields[field] = nil
  end
  fields.votes_seen, fields.rewritten = nil, nil
  if fields.listed and entry.listed then fields.listed = nil end
  local is_minor = true
  for name, value in pairs(fields) do
    if name ~= 'attributes' and is_same(entry[name] or false, value) then
      fields[name] = nil
    elseif name == 'attributes' and not (value or entry.attributes) then
      fields[name] = nil
    else
      is_reworded, is_minor = is_reworded or WORDS[name], is_minor and MINOR[name] == true
    end
  end
  if is_reworded or next(fields) then
    local revision = change_entry(number, fields, is_minor and not is_reworded)
    if is_reworded then call('ZADD', prefix .. 'rewritten', revision, number) end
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
