-- A lane's entries have the fields owner (a producer's or a job's key), ticket and task. A job keeps
-- its tasks in its own hash, so its entries' task is empty and their ticket is the part's number.
--
-- Only the script that removes an entry from the lane may record its result, so each result is
-- recorded once. Removing an entry also cancels its task: a worker that finds it gone stops computing.

local GROUP = 'workers'

local function now()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Returns whether the entry was still there.
local function remove(lane, entry)
  redis.call('XACK', lane, GROUP, entry)
  return redis.call('XDEL', lane, entry) == 1
end

local function live_workers(workers)
  return redis.call('ZCOUNT', workers, now(), '+inf')
end

-- The entry's delivery count, if it is leased to this worker.
local function deliveries(lane, entry, worker)
  local pending = redis.pcall('XPENDING', lane, GROUP, entry, entry, 1, worker)
  return pending[1] and pending[1][4]
end

local function is_open(job)
  local state = redis.call('HGET', job, 'state')
  return state == 'queued' or state == 'running'
end

local function end_job(job, state)
  redis.call('HSET', job, 'state', state)
  redis.call('PEXPIRE', job, redis.call('HGET', job, 'keep'))
  return redis.call('HMGET', job, 'version', 'holder')
end

local function drop_tasks(lane, job)
  for part = 0, redis.call('HGET', job, 'parts') - 1 do
    local queued = redis.call('HGET', job, 'entry:' .. part)
    if queued then remove(lane, queued) end
    redis.call('HDEL', job, 'task:' .. part)
  end
end

-- A job has only two parts for each worker in the lane. Its next ones join at the back, so jobs take turns.
local function queue_parts(lane, job, workers)
  local counts = redis.call('HMGET', job, 'parts', 'left', 'queued')
  -- A job from 0.1.0 has no count of its queued parts, because it queued them all at once.
  local parts, left, queued = tonumber(counts[1]), tonumber(counts[2]), tonumber(counts[3] or counts[1])
  local last = math.min(parts, parts - left + 2 * math.max(1, live_workers(workers)))
  for part = queued, last - 1 do
    local entry = redis.call('XADD', lane, '*', 'owner', job, 'ticket', part, 'task', '')
    redis.call('HSET', job, 'entry:' .. part, entry, 'queued', part + 1)
  end
end
