-- Orders. `orders` has each purchase's user and order, by its sequence number. `order_lines` has
-- each order's purchases, packed: the sequence, the item, the value, and 1 for the public key.
local LINE, MOST_LINES = 13, 1000
local orders_key, lines_key = prefix .. 'orders', prefix .. 'order_lines'

local function lines_of(order) return call('HGET', lines_key, order) or '' end

-- The user and the order of a purchase.
local function purchase_at(sequence)
  local stored = call('HGET', orders_key, string.format('%d', sequence))
  if stored then return unpack(cmsgpack.unpack(stored)) end
end

local function put_purchase(sequence, user, order)
  call('HSET', orders_key, string.format('%d', sequence), cmsgpack.pack({user, order}))
end

local function remove_purchase(sequence)
  local _, order = purchase_at(sequence)
  if not order then return end
  local lines, kept = lines_of(order), {}
  for at = 1, #lines, LINE do
    if struct.unpack('<I4', lines, at) ~= sequence then kept[#kept + 1] = string.sub(lines, at, at + LINE - 1) end
  end
  call('HDEL', orders_key, string.format('%d', sequence))
  if #kept > 0 then call('HSET', lines_key, order, table.concat(kept)) else call('HDEL', lines_key, order) end
end

-- The purchases in one batch of events. Nothing is written before `commit`.
local function open_orders(is_public)
  local self, lines, added = {superseded = {}}, {}, {}

  local function user_at(sequence) return added[sequence] and added[sequence][1] or purchase_at(sequence) end

  -- Whether this purchase, given as its item and value, has been reported. A browser's report
  -- gives way to the back end's, and counts once even if another of the buyer's devices repeats it.
  function self.has(order, user, purchase)
    local is_first = not lines[order]
    lines[order] = lines[order] or lines_of(order)
    local found = false
    for at = 1, #lines[order], LINE do
      local sequence, held, public = struct.unpack('<I4c8B', lines[order], at)
      if is_public then
        found = found or public == 0 or held == purchase
      elseif public == 0 then
        found = found or (held == purchase and user_at(sequence) == user)
      elseif is_first then
        table.insert(self.superseded, {(user_at(sequence)), sequence})
      end
    end
    return found
  end

  function self.add(order, user, purchase, sequence)
    added[sequence] = {user, order}
    if #lines[order] < (is_public and 1 or 2) * MOST_LINES * LINE then
      lines[order] = lines[order] .. struct.pack('<I4c8B', sequence, purchase, is_public and 1 or 0)
    end
  end

  function self.commit()
    for sequence, purchase in pairs(added) do put_purchase(sequence, purchase[1], purchase[2]) end
    for order, packed in pairs(lines) do
      if packed ~= '' then call('HSET', lines_key, order, packed) end
    end
  end

  return self
end
