#!lua
-- Adds a task to a job that is still being uploaded. An upload that stalls expires.
-- KEYS: upload.  ARGV: part, task, milliseconds.
redis.call('HSET', KEYS[1], 'task:' .. ARGV[1], ARGV[2])
redis.call('PEXPIRE', KEYS[1], ARGV[3])
