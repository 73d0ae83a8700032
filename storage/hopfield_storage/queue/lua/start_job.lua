#!lua flags=allow-oom
-- Turns an upload into a job, and queues its first parts.
-- KEYS: lane, upload, job, workers.
-- ARGV: depth limit, parts, milliseconds to finish in, then field, value, ...
-- Returns 'started', or why not: 'exists', 'full' or 'lost'.
local lane, upload, job, parts = KEYS[1], KEYS[2], KEYS[3], tonumber(ARGV[2])
if redis.call('EXISTS', job) == 1 then return 'exists' end
if redis.call('XLEN', lane) >= tonumber(ARGV[1]) then return 'full' end
if redis.call('HLEN', upload) ~= parts then return 'lost' end

redis.call('RENAME', upload, job)
redis.call('HSET', job, 'state', 'queued', 'done', 0, 'parts', parts, 'left', parts, 'queued', 0, unpack(ARGV, 4))
redis.call('PEXPIRE', job, ARGV[3])
queue_parts(lane, job, KEYS[4])
return 'started'
