#!lua flags=allow-oom
-- Queues a producer's tasks. A task that names a head goes in only if that head is still its version,
-- which spares the server a round trip to ask.
-- A full Redis takes these too, since a task is removed as soon as it has been answered.
-- KEYS: lane, producer, workers, then each task's head (the lane again, for none).
-- ARGV: depth limit, the producer's time to live, then ticket, task, version id, ...
-- Returns each task's entry, or why it has none: 'stale' or 'full'. Nil if no worker is alive.
local lane, producer = KEYS[1], KEYS[2]
if live_workers(KEYS[3]) == 0 then return nil end
redis.call('SET', producer, '', 'PX', ARGV[2])
local room = ARGV[1] - redis.call('XLEN', lane)
local entries = {}
for i = 1, #KEYS - 3 do
  local head, ticket, task, version = KEYS[3 + i], ARGV[3 * i], ARGV[3 * i + 1], ARGV[3 * i + 2]
  if head ~= lane and not (redis.call('GET', head) or ''):find(version, 1, true) then
    entries[i] = 'stale'
  elseif room <= 0 then
    entries[i] = 'full'
  else
    entries[i] = redis.call('XADD', lane, '*', 'owner', producer, 'ticket', ticket, 'task', task)
    room = room - 1
  end
end
return entries
