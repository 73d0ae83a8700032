#!lua flags=allow-oom
-- Starts an attempt at a change.
-- KEYS: head, receipt, turn.  ARGV: writer, milliseconds for which to claim the turn (0: no claim).
-- Returns {'done' | 'wait' | 'go', head}.
local head = redis.call('GET', KEYS[1]) or ''
if redis.call('EXISTS', KEYS[2]) == 1 then return {'done', head} end
local turn = redis.call('GET', KEYS[3])
if turn and turn ~= ARGV[1] then return {'wait', ''} end
if ARGV[2] ~= '0' then redis.call('SET', KEYS[3], ARGV[1], 'PX', ARGV[2]) end
return {'go', head}
