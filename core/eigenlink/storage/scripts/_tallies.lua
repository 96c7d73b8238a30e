-- Each item's number of visitors and of events, kept exact by every script that writes a history.
-- The two are the halves of one 64-bit integer, so that one addition changes both.
local VISITOR = 2 ^ 32
local tallies = prefix .. 'tallies'

-- `changes` has, by item number, the change in its events plus VISITOR times that in its visitors.
-- `events` is the change in the site's events. Returns how many the site holds now.
local function tally(changes, events)
  -- Redis would print each number as a float, which costs more than the addition does.
  local arguments, n, printed, format = {}, 0, {}, string.format
  for item, change in pairs(changes) do
    printed[change] = printed[change] or format('%d', change)
    arguments[n + 1], arguments[n + 2] = 'INCRBY', 'i64'
    arguments[n + 3], arguments[n + 4] = format('#%d', item), printed[change]
    n = n + 4
  end
  call_over('BITFIELD', tallies, arguments)
  call('HINCRBY', meta, 'tallied', events)
  return call('HINCRBY', meta, 'events', events)
end

-- Whether no history holds an event on this item. Tallies that have missed an event prove nothing.
local function has_no_events(item)
  local totals = call('HMGET', meta, 'events', 'tallied')
  return totals[1] == totals[2] and call('BITFIELD', tallies, 'GET', 'u32', item * 64 + 32)[1] == 0
end
