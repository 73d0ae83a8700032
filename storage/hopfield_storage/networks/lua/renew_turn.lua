#!lua flags=allow-oom
-- Extends a writer's turn, if it still has it.
-- KEYS: turn.  ARGV: writer, milliseconds.
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
