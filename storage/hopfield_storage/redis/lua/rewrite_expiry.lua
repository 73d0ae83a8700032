#!lua flags=allow-oom
-- Sets a key's expiry to what it already is. That changes nothing, but replicas receive it as a write.
-- KEYS: a key that expires.
-- Returns 1, or 0 if there is no such key.
local expiry = redis.call('PEXPIRETIME', KEYS[1])
return expiry > 0 and redis.call('PEXPIREAT', KEYS[1], string.format('%d', expiry)) or 0
