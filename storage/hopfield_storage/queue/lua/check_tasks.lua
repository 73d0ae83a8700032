#!lua flags=allow-oom
-- Says that a producer still waits, and checks that its tasks are still in the lane.
-- KEYS: lane, producer, workers.  ARGV: the producer's time to live, entries.
-- Returns {live workers, the entries that are no longer in the lane}.
if #ARGV > 1 then redis.call('SET', KEYS[2], '', 'PX', ARGV[1]) end
local missing = {}
for i = 2, #ARGV do
  if #redis.call('XRANGE', KEYS[1], ARGV[i], ARGV[i]) == 0 then missing[#missing + 1] = ARGV[i] end
end
return {live_workers(KEYS[3]), missing}
