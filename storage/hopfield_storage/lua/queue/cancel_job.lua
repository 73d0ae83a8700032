#!lua flags=allow-oom
-- KEYS: lane, job.
-- Returns the job's version and holder if this ended the job.
if not is_open(KEYS[2]) then return nil end
end_job(KEYS[1], KEYS[2], 'cancelled')
return redis.call('HMGET', KEYS[2], 'version', 'holder')
