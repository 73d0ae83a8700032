#!lua flags=allow-oom
-- Publishes a version whose chunks are staged, unless another got there first.
-- KEYS: head, receipt, turn, the new chunks, then the chunks that the version no longer names.
-- ARGV: writer, the head it started from, the new head ('' deletes), how many chunks are new,
--       the receipt's milliseconds.
-- Returns 1, or 0 if nothing was changed.
local turn = redis.call('GET', KEYS[3])
if turn and turn ~= ARGV[1] then return 0 end
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[2] or redis.call('EXISTS', KEYS[2]) == 1 then return 0 end
local last_new = 3 + ARGV[4]
for i = 4, last_new do
  if redis.call('EXISTS', KEYS[i]) == 0 then return 0 end
end

for i = 4, last_new do redis.call('PERSIST', KEYS[i]) end
if ARGV[3] == '' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[3]) end
for i = last_new + 1, #KEYS do retire(KEYS[i]) end
redis.call('SET', KEYS[2], '', 'PX', ARGV[5])
redis.call('DEL', KEYS[3])
return 1
