-- Histories and the stream. docs/design/storage.md gives their layout.
local HEADER, RECORD, INTERACTION = 16, 20, 24
local HEAD_BYTES, CHUNK_BYTES = 256 * RECORD, 192 * RECORD
local SEEN_BITS = 65536
local heads = prefix .. 'heads'

local function read_head(stored)
  if not stored then return {revision = 0, archive = 0, chunks = 0, newest = 0, records = ''} end
  local revision, archive, chunks, newest = struct.unpack('<I4I4I4I4', stored)
  return {
    revision = revision, archive = archive, chunks = chunks, newest = newest,
    records = string.sub(stored, HEADER + 1),
  }
end

-- False where the item is surely in no sealed chunk.
local function may_be_sealed(head, item)
  return head.archive > 0 and call('GETBIT', prefix .. 'seen:' .. head.archive, item % SEEN_BITS) == 1
end

-- Seals the oldest of these records until the rest fit a head, and returns that head's bytes.
-- `head` is the one that they follow on from, or false.
local function sealed(head, records, revision)
  if not head and #records <= HEAD_BYTES then return struct.pack('<IIII', revision, 0, 0, 0) .. records end
  head = head or read_head(false)
  local from, marked = 1, {}
  while #records - from + 1 > HEAD_BYTES do
    if head.archive == 0 then head.archive = call('HINCRBY', meta, 'archives', 1) end
    for at = from, from + CHUNK_BYTES - 1, RECORD do
      local item, seconds = struct.unpack('<I4I4', records, at)
      local bit = item % SEEN_BITS
      if not marked[bit] then marked[bit] = call('SETBIT', prefix .. 'seen:' .. head.archive, bit, 1) end
      if seconds > head.newest then head.newest = seconds end
    end
    local chunk = string.sub(records, from, from + CHUNK_BYTES - 1)
    head.chunks = call('RPUSH', prefix .. 'archive:' .. head.archive, chunk)
    from = from + CHUNK_BYTES
  end
  return struct.pack('<I4I4I4I4', revision, head.archive, head.chunks, head.newest)
    .. (from == 1 and records or string.sub(records, from))
end

-- Adds packed interactions to the stream as one entry. The oldest entries go once frozen counts hold them and
-- processes have had time to read them. Others go if there are too many, which is far sooner while
-- a worker stands by to count the histories again.
local LEAST_KEPT, MOST_KEPT = 32768, 1000000
local function add_to_stream(interactions, events)
  if interactions == '' then return end
  local key = prefix .. 'feed'
  call('RPUSH', key, interactions)
  call('HINCRBY', meta, 'feed_end', 1)
  local total = call('HINCRBY', meta, 'steps', #interactions / INTERACTION)
  local marks = call('HMGET', meta, 'steps_dropped', 'counted_steps')
  local dropped = tonumber(marks[1])
  local spent = math.min(total - LEAST_KEPT, tonumber(marks[2] or 0))
  local most = call('EXISTS', prefix .. 'lease:attended') == 1 and LEAST_KEPT or MOST_KEPT
  local limit = math.max(spent, total - math.max(most, events / 24))
  for _ = 1, 20 + #interactions / INTERACTION do
    local size = dropped < limit and #call('LINDEX', key, 0) / INTERACTION
    if not size or dropped + size > limit then break end
    call('LPOP', key)
    dropped = call('HINCRBY', meta, 'steps_dropped', size)
  end
end
