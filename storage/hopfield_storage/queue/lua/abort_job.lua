#!lua flags=allow-oom
-- Cancels a job or, given an entry that is still in the lane, fails it.
-- KEYS: lane, job.  ARGV: nothing, or the entry and its failure.
-- Returns the job's version and holder if this ended the job.
local lane, job, entry = KEYS[1], KEYS[2], ARGV[1]
if (entry and not remove(lane, entry)) or not is_open(job) then return nil end
drop_tasks(lane, job)
for part = 0, redis.call('HGET', job, 'parts') - 1 do redis.call('HDEL', job, 'result:' .. part) end
redis.call('HDEL', job, 'bytes')
if entry then redis.call('HSET', job, 'failure', ARGV[2]) end
return end_job(job, entry and 'failed' or 'cancelled')
