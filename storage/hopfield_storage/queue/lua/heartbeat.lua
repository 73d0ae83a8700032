#!lua flags=allow-oom
-- Says that a worker is alive, and adds what it has counted since its last heartbeat.
-- KEYS: workers, counters.  ARGV: worker, milliseconds until it counts as dead, then counter, amount, ...
redis.call('ZADD', KEYS[1], now() + ARGV[2], ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now())
for i = 3, #ARGV, 2 do redis.call('HINCRBY', KEYS[2], ARGV[i], ARGV[i + 1]) end
