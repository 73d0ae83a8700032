#!lua flags=allow-oom
-- Keeps a version's chunks for a while, whatever happens to the network.
-- KEYS: receipt, chunks.  ARGV: holder, milliseconds, the receipt's milliseconds (0: no receipt).
-- Returns 1, or 0 if the version is already gone.
for i = 2, #KEYS do
  if redis.call('EXISTS', KEYS[i]) == 0 then return 0 end
end
for i = 2, #KEYS do
  redis.call('ZADD', KEYS[i] .. ':holds', from_now(ARGV[2]), ARGV[1])
  update_expiry(KEYS[i])
end
if ARGV[3] ~= '0' then redis.call('SET', KEYS[1], '', 'PX', ARGV[3]) end
return 1
