#!lua flags=allow-oom
-- Renews a worker's leases, and drops the tasks whose producer or job no longer exists.
-- KEYS: lane, then each task's owner.  ARGV: worker, entries.
-- Returns the entries that the worker should stop working on.
local lost = {}
for i = 2, #KEYS do
  local entry = ARGV[i]
  if redis.call('EXISTS', KEYS[i]) == 0 then remove(KEYS[1], entry) end
  if deliveries(KEYS[1], entry, ARGV[1]) then
    redis.call('XCLAIM', KEYS[1], GROUP, ARGV[1], 0, entry, 'JUSTID')
  else
    lost[#lost + 1] = entry
  end
end
return lost
