-- Comes before every script. KEYS[1] is the site's meta hash; its other keys share that prefix,
-- and so its hash tag. Redis never rolls a script back, so each one decides before it writes.
local call = redis.call
local meta = KEYS[1]
local prefix = string.sub(meta, 1, -5)

if call('EXISTS', meta) == 0 then return redis.error_reply('NOSITE the site is gone') end

-- The values that tell a process whether its copy of the site is current: see `State`.
local function state()
  local values = call('HMGET', meta, 'config_tag', 'items', 'catalogue', 'model', 'counts', 'reshaped')
  values[6] = values[6] or 0
  return table.concat(values, ' ')
end

-- Runs a command over any number of arguments, which `unpack` alone can't, and joins the replies.
local function call_over(command, key, arguments)
  local replies = {}
  for from = 1, #arguments, 2000 do
    local reply = call(command, key, unpack(arguments, from, math.min(from + 1999, #arguments)))
    if #arguments <= 2000 then return reply end
    if type(reply) == 'table' then
      for i = 1, #reply do replies[from + i - 1] = reply[i] end
    end
  end
  return replies
end
