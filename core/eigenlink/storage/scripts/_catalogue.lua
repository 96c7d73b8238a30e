-- Items: their numbers, and their entries in the catalogue.

-- An id's field in `numbers`, which is shorter than most URLs. See `number_field`.
local function number_field(id) return string.sub(redis.sha1hex(id), 1, 28) end

-- The number of each id, and the ids that have none yet, numbered as `add_items` will number them.
-- If `admits` says no to the position of a new id, that id gets no number.
local function numbers_of(ids, admits)
  if #ids == 0 then return {}, {} end
  local fields = {}
  for i = 1, #ids do fields[i] = number_field(ids[i]) end
  local numbers, new = call_over('HMGET', prefix .. 'numbers', fields), {}
  local count = tonumber(call('HGET', meta, 'items'))
  for i = 1, #ids do
    if numbers[i] then
      numbers[i] = tonumber(numbers[i])
    elseif not admits or admits(i) then
      numbers[i] = count + #new
      new[#new + 1] = ids[i]
    end
  end
  return numbers, new
end

-- Returns the first new number.
local function add_items(new)
  local first, fields = call('HINCRBY', meta, 'items', #new) - #new, {}
  for i = 1, #new do fields[2 * i - 1], fields[2 * i] = number_field(new[i]), first + i - 1 end
  call_over('HSET', prefix .. 'numbers', fields)
  call_over('RPUSH', prefix .. 'ids', new)
  return first
end

local function read_entry(number)
  local stored = call('HGET', prefix .. 'entries', number)
  return stored and cmsgpack.unpack(stored) or {}
end

-- Sets fields of an item's entry; false clears one. A change that is not minor voids cached lists.
local function change_entry(number, fields, is_minor)
  local entry = read_entry(number)
  for name, value in pairs(fields) do entry[name] = value or nil end
  entry.deleted = entry.deleted or false  -- an empty table would be packed as an array
  call('HSET', prefix .. 'entries', number, cmsgpack.pack(entry))
  local revision = call('HINCRBY', meta, 'catalogue', 1)
  call('ZADD', prefix .. 'changed', revision, number)
  if not is_minor then call('HSET', meta, 'reshaped', revision) end
  return revision
end

-- Removes all that is stored of an item, its id too. Its number is never given out again.
local function forget(number)
  call('HDEL', prefix .. 'numbers', number_field(call('LINDEX', prefix .. 'ids', number)))
  call('LSET', prefix .. 'ids', number, '')
  for _, hash in ipairs({'entries', 'texts', 'links', 'votes'}) do call('HDEL', prefix .. hash, number) end
  call('HSET', meta, 'forgotten_at', change_entry(number, {deleted = true, forgotten = true}))
  call('HINCRBY', meta, 'forgotten', 1)
end
