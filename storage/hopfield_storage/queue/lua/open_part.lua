#!lua flags=allow-oom
-- Fetches one part of a job for a worker, and marks the job as running.
-- KEYS: lane, job.  ARGV: entry, part.
-- Returns the part's task, or nil if the job has ended or expired.
local task = redis.call('HGET', KEYS[2], 'task:' .. ARGV[2])
if task then redis.call('HSET', KEYS[2], 'state', 'running') else remove(KEYS[1], ARGV[1]) end
return task
