#!lua
-- uses: catalogue
-- ARGV: MessagePack of distinct item ids, and of the fields to change for each.
local ids, changes = cmsgpack.unpack(ARGV[1])
local numbers, new = numbers_of(ids)
if #new > 0 then add_items(new) end
for i, fields in ipairs(changes) do
  local number, text, rewritten = numbers[i], fields.text, fields.rewritten
  fields.text, fields.rewritten = nil, nil
  if text then
    call('HSET', prefix .. 'texts', number, text)
  elseif text == false then
    call('HDEL', prefix .. 'texts', number)
  end
  local revision = change_entry(number, fields)
  if rewritten then call('ZADD', prefix .. 'rewritten', revision, number) end
end
