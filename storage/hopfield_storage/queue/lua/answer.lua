#!lua flags=allow-oom
-- Removes finished tasks from the lane and queues their replies, then takes the next tasks.
-- KEYS: lane, then each task's producer.  ARGV: worker, how many to take, then entry, reply, ...
-- A reply is '' if the producer has it already, from Pub/Sub.
-- Returns the entries taken.
for i = 2, #KEYS do
  local producer_ttl = redis.call('PTTL', KEYS[i])
  if remove(KEYS[1], ARGV[2 * i - 1]) and producer_ttl > 0 and ARGV[2 * i] ~= '' then
    redis.call('RPUSH', KEYS[i] .. ':replies', ARGV[2 * i])
    redis.call('PEXPIRE', KEYS[i] .. ':replies', producer_ttl)
  end
end
if ARGV[2] == '0' or redis.call('XLEN', KEYS[1]) == 0 then return {} end
local taken = redis.pcall('XREADGROUP', 'GROUP', GROUP, ARGV[1], 'COUNT', ARGV[2], 'STREAMS', KEYS[1], '>')
return taken and taken[1] and taken[1][2] or {}
