#!lua flags=allow-oom
-- Records that this master has a replica, or drops the record. As a script, it works on a full Redis too.
-- KEYS: replicated.  ARGV: the master's replication id ('' drops the record).
if ARGV[1] == '' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[1]) end
