#!lua
-- Queues a caller's tasks, as many as there is room for.
-- KEYS: lane, caller, workers.  ARGV: depth limit, the caller's milliseconds, then ticket, task, ...
-- Returns the new entries, or nil if no worker is alive.
if live_workers(KEYS[3]) == 0 then return nil end
redis.call('SET', KEYS[2], '', 'PX', ARGV[2])
local room = ARGV[1] - redis.call('XLEN', KEYS[1])
local entries = {}
for i = 1, math.min(room, (#ARGV - 2) / 2) do
  entries[i] = redis.call('XADD', KEYS[1], '*', 'owner', KEYS[2], 'ticket', ARGV[2 * i + 1], 'task', ARGV[2 * i + 2])
end
return entries
