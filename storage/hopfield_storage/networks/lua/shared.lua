-- A chunk that the head names has no expiry. Any other lasts until its last hold ends, so what a
-- dead process leaves behind expires without anyone's help.

local function from_now(milliseconds)
  local time = redis.call('TIME')
  return string.format('%d', time[1] * 1000 + math.floor(time[2] / 1000) + milliseconds)
end

-- Drops the holds that have run out. Returns when the last one ends, if there is any.
local function last_hold(chunk)
  local holds = chunk .. ':holds'
  redis.call('ZREMRANGEBYSCORE', holds, '-inf', from_now(0))
  local last = redis.call('ZRANGE', holds, -1, -1, 'WITHSCORES')[2]
  if not last then return nil end
  last = string.format('%d', last)
  redis.call('PEXPIREAT', holds, last)
  return last
end

-- For a chunk that the head no longer names: keeps it until its last hold ends, or deletes it now.
local function retire(chunk)
  local last = last_hold(chunk)
  if last then redis.call('PEXPIREAT', chunk, last) else redis.call('UNLINK', chunk) end
end

-- After a change to its holds: a chunk that no head names must expire with the last of them.
local function update_expiry(chunk)
  if redis.call('PTTL', chunk) >= 0 then retire(chunk) else last_hold(chunk) end
end
