#!lua
-- Removes a turn of a solve's search from the lane, keeps what it has found, and queues its next turn.
-- A full Redis refuses this.
-- KEYS: lane, job, workers.
-- ARGV: entry, part, progress, result, next task or '', whether it reached the target, then, if it has
-- found anything, its lowest objective and that as the problem's value.
-- Returns the job's version and holder if this ended the job.
local lane, job, part = KEYS[1], KEYS[2], ARGV[2]
if not remove(lane, ARGV[1]) or not is_open(job) then return nil end
redis.call('HINCRBY', job, 'bytes', #ARGV[4] - redis.call('HSTRLEN', job, 'result:' .. part))
redis.call('HINCRBY', job, 'done', ARGV[3] - (redis.call('HGET', job, 'progress:' .. part) or 0))
redis.call('HSET', job, 'result:' .. part, ARGV[4], 'progress:' .. part, ARGV[3])
local lowest = redis.call('HGET', job, 'lowest')
if ARGV[7] and (not lowest or tonumber(ARGV[7]) < tonumber(lowest)) then
  redis.call('HSET', job, 'lowest', ARGV[7], 'best', ARGV[8])
end

if ARGV[5] ~= '' then
  local entry = redis.call('XADD', lane, '*', 'owner', job, 'ticket', part, 'task', '')
  redis.call('HSET', job, 'task:' .. part, ARGV[5], 'entry:' .. part, entry)
  return nil
end
if redis.call('HINCRBY', job, 'left', -1) > 0 and ARGV[6] == '0' then
  queue_parts(lane, job, KEYS[3])
  return nil
end
drop_tasks(lane, job)
redis.call('HSET', job, 'done', redis.call('HGET', job, 'total'))
return end_job(job, 'done')
