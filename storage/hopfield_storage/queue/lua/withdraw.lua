#!lua flags=allow-oom
-- Takes back tasks that nobody waits for.
-- KEYS: lane.  ARGV: entries.
for _, entry in ipairs(ARGV) do remove(KEYS[1], entry) end
