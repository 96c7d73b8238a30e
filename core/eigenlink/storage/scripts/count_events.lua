#!lua
-- Puts the events that have arrived since the last call down to today.
-- ARGV: the day; when its counts expire; Redis's memory in bytes, or nothing.
local key, held = prefix .. 'day:' .. ARGV[1], call('HMGET', meta, 'sequence', 'dated_sequence')
call('HINCRBY', key, 'events', held[1] - (held[2] or 0))
call('HSET', meta, 'dated_sequence', held[1])
if ARGV[3] then call('HSET', key, 'memory', ARGV[3]) end
call('EXPIREAT', key, ARGV[2])
