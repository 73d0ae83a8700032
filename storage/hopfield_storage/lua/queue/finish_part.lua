#!lua flags=allow-oom
-- Acknowledges a part of a job and keeps its result, or fails the job.
-- KEYS: lane, job.  ARGV: entry, part, probes answered, 'result' or 'failure', that message.
-- Returns the job's version and holder if this ended the job.
local lane, job = KEYS[1], KEYS[2]
if not remove(lane, ARGV[1]) or not is_open(job) then return nil end
if ARGV[4] == 'failure' then
  redis.call('HSET', job, 'failure', ARGV[5])
  end_job(lane, job, 'failed')
else
  redis.call('HDEL', job, 'task:' .. ARGV[2])
  redis.call('HSET', job, 'result:' .. ARGV[2], ARGV[5])
  redis.call('HINCRBY', job, 'done', ARGV[3])
  if redis.call('HINCRBY', job, 'left', -1) > 0 then return nil end
  end_job(lane, job, 'done')
end
return redis.call('HMGET', job, 'version', 'holder')
