#!lua
-- Removes a finished part of a job from the lane, keeps its result, and queues the job's next parts.
-- A full Redis refuses this.
-- KEYS: lane, job, workers.  ARGV: entry, part, units of work done, result, the most bytes of results.
-- Returns the job's version and holder if this ended the job. If the results would be too large,
-- it changes nothing and returns their size.
local lane, job = KEYS[1], KEYS[2]
local bytes = (redis.call('HGET', job, 'bytes') or 0) + #ARGV[4]
if bytes > tonumber(ARGV[5]) then return bytes end
if not remove(lane, ARGV[1]) or not is_open(job) then return nil end
redis.call('HDEL', job, 'task:' .. ARGV[2])
redis.call('HSET', job, 'result:' .. ARGV[2], ARGV[4])
redis.call('HINCRBY', job, 'bytes', #ARGV[4])
redis.call('HINCRBY', job, 'done', ARGV[3])
if redis.call('HINCRBY', job, 'left', -1) == 0 then return end_job(job, 'done') end
queue_parts(lane, job, KEYS[3])
return nil
