#!lua flags=allow-oom
-- Ends a worker's leases at once, without counting the deliveries against the tasks.
-- KEYS: lane.  ARGV: worker, the lease's milliseconds, entries.
for i = 3, #ARGV do
  local count = deliveries(KEYS[1], ARGV[i], ARGV[1])
  if count then
    redis.call('XCLAIM', KEYS[1], GROUP, ARGV[1], 0, ARGV[i], 'IDLE', ARGV[2], 'RETRYCOUNT', count - 1, 'JUSTID')
  end
end
