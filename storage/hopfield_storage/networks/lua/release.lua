#!lua flags=allow-oom
-- Ends a hold or a writer's turn, and deletes the chunks that neither the head nor a hold needs.
-- KEYS: turn, chunks.  ARGV: holder or writer.
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
for i = 2, #KEYS do
  redis.call('ZREM', KEYS[i] .. ':holds', ARGV[1])
  update_expiry(KEYS[i])
end
