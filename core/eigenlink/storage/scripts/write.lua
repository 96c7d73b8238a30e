#!lua
-- Runs commands together, and only while the site exists, so that none brings a deleted site back.
-- ARGV: for each command its length, name, key (without the site's prefix) and arguments.
local at, reply = 1, nil
while at <= #ARGV do
  local last = at + ARGV[at]
  reply = call(ARGV[at + 1], prefix .. ARGV[at + 2], unpack(ARGV, at + 3, last))
  at = last + 1
end
return reply
