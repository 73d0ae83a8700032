#!lua flags=allow-oom
-- Takes over one task whose lease has run out. One at a time, so that a task that kills workers
-- does not use up the deliveries of tasks that were taken with it.
-- KEYS: lane.  ARGV: worker, the lease's milliseconds.
-- Returns {delivery count, entry}, or nil.
local consumers = redis.pcall('XINFO', 'CONSUMERS', KEYS[1], GROUP)
if consumers.err then
  -- A new or flushed Redis. Starting at 0 picks up what was queued before the group existed.
  redis.call('XGROUP', 'CREATE', KEYS[1], GROUP, '0', 'MKSTREAM')
  return nil
end

local stale = redis.call('XPENDING', KEYS[1], GROUP, 'IDLE', ARGV[2], '-', '+', 1)[1]
local claimed = stale and redis.call('XCLAIM', KEYS[1], GROUP, ARGV[1], ARGV[2], stale[1])[1]
if claimed then return {stale[4] + 1, claimed} end

for _, consumer in ipairs(consumers) do
  local name, pending, idle = consumer[2], consumer[4], consumer[6]
  if pending == 0 and idle > 10 * ARGV[2] then redis.call('XGROUP', 'DELCONSUMER', KEYS[1], GROUP, name) end
end
return nil
