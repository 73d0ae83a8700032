#!lua flags=allow-oom
-- Keeps a version's chunks for a while, whatever happens to the network.
-- KEYS: head, chunks.  ARGV: holder, milliseconds.
-- Returns 1, or 0 if the version is already gone.
for i = 2, #KEYS do
  if redis.call('EXISTS', KEYS[i]) == 0 then return 0 end
end
for i = 2, #KEYS do
  redis.call('ZADD', KEYS[i] .. ':holds', from_now(ARGV[2]), ARGV[1])
  settle(KEYS[i])
end
return 1
