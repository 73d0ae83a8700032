#!lua flags=no-writes
-- KEYS: workers, counters, lanes.
-- Returns {live workers, the counters' names and values, {depth, oldest task's milliseconds} for each lane}.
local lanes = {}
for i = 3, #KEYS do
  local oldest = redis.call('XRANGE', KEYS[i], '-', '+', 'COUNT', 1)[1]
  lanes[i - 2] = {redis.call('XLEN', KEYS[i]), oldest and now() - oldest[1]:match('%d+') or 0}
end
return {live_workers(KEYS[1]), redis.call('HGETALL', KEYS[2]), lanes}
