#!lua
-- Removes a finished part of a job from the lane, and keeps its result. A full Redis refuses this.
-- KEYS: lane, job.  ARGV: entry, part, probes answered, result.
-- Returns the job's version and holder if this ended the job.
local lane, job = KEYS[1], KEYS[2]
if not remove(lane, ARGV[1]) or not is_open(job) then return nil end
redis.call('HDEL', job, 'task:' .. ARGV[2])
redis.call('HSET', job, 'result:' .. ARGV[2], ARGV[4])
redis.call('HINCRBY', job, 'done', ARGV[3])
if redis.call('HINCRBY', job, 'left', -1) > 0 then return nil end
return end_job(job, 'done')
