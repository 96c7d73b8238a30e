-- Changes items' entries, with their texts and votes. An item is named by its number, or by its id,
-- which creates it if need be. Returns 0, having written nothing, if anyone else has voted meanwhile.
-- `packed` is MessagePack of distinct items, and of the fields to change for each.
local function change_items(packed)
  local items, changes = cmsgpack.unpack(packed)
  local ids = {}
  for i, item in ipairs(items) do
    local seen = changes[i].votes_seen
    if seen and seen ~= (call('HGET', prefix .. 'votes', item) or '') then return 0 end
    if type(item) == 'string' then ids[#ids + 1] = item end
  end
  local numbers, new = numbers_of(ids)
  if #new > 0 then add_items(new) end

  local function put(hash, number, value)
    if value and value ~= '' then
      call('HSET', prefix .. hash, number, value)
    elseif value ~= nil then
      call('HDEL', prefix .. hash, number)
    end
  end

  local named = 0
  for i, fields in ipairs(changes) do
    local number, rewritten = items[i], fields.rewritten
    if type(number) == 'string' then
      named = named + 1
      number = numbers[named]
    end
    if not read_entry(number).forgotten then
      put('texts', number, fields.text)
      put('votes', number, fields.votes)
      fields.text, fields.votes, fields.votes_seen, fields.rewritten = nil, nil, nil, nil
      if next(fields) then
        local revision = change_entry(number, fields)
        if rewritten then call('ZADD', prefix .. 'rewritten', revision, number) end
      end
    end
  end
  return 1
end
