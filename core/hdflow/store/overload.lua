-- Whether a job can end in time, judged by how long its like have lately taken and by what is ahead of it.

local PACE_SAMPLES, PACE_LASTS_MS = 16, 300000
-- A job is given a little longer than the mean, and is accepted only if it should end a little before its deadline.
local SLACK, USABLE_TIME = 1.15, 0.9
-- A job that has waited for less of its time than this is started, however long its like take.
local NEGLIGIBLE_WAIT = 0.05
-- The engine counts as crowded once jobs take this share of their time, and both that and their number have so grown.
local CROWDED_TIME, CROWDED_GROWTH = 1 / 3, 1.25

-- Recent jobs' mean time, the mean number that were running as each began, and both as they were at the quickest.
local function pace(name)
  local found = cjson.decode(call('HGET', PACE, name) or '{"at":0,"ms":0}')
  if now - found.at < math.max(PACE_LASTS_MS, 4 * found.ms) then return found end
end

local function record_pace(name, job)
  local mean = pace(name) or {ms = 0, crowd = 0, samples = 0}
  mean.samples, mean.at = math.min(mean.samples + 1, PACE_SAMPLES), now
  mean.ms = mean.ms + (now - job.leased_at - mean.ms) / mean.samples
  mean.crowd = mean.crowd + (job.crowd - mean.crowd) / mean.samples
  if mean.ms <= (mean.calm_ms or mean.ms) then mean.calm_ms, mean.calm_crowd = mean.ms, mean.crowd end
  call('HSET', PACE, name, cjson.encode(mean))
end

local function class_of(job)
  return words(job.pool or DEFAULT_POOL, job.tenant, job.class or '')
end

local function allowed_ms(job)
  return job.deadline - 1000 * job.accepted_at
end

local function staff(pool)
  local found = cjson.decode(call('HGET', POOLS, pool) or '{"expires":0}')
  return found.expires > now and found or {workers = 0, slots = 0}
end

-- How long a job would run beside `more` others that are about to, and whether the engine is crowded. Workers that
-- take more jobs than their engine can run move the queue into the engine, where a job's time grows with their number.
local function needed_ms(job, more)
  local pool, mean = job.pool or DEFAULT_POOL, pace(class_of(job))
  if not mean then return 0, false end
  local has_grown = mean.ms > CROWDED_GROWTH * mean.calm_ms and mean.crowd > CROWDED_GROWTH * mean.calm_crowd
  if not has_grown or mean.ms < CROWDED_TIME * allowed_ms(job) then return SLACK * mean.ms, false end
  local crowd = math.min(count(pool, 'running') + more, staff(pool).slots)
  return SLACK * math.max(mean.calm_ms, mean.ms * crowd / mean.crowd), count(pool, 'running', job.tenant) > 0
end

-- How long `more` new jobs would be queued. A key with nothing queued is next in turn.
local function queued_ms(job, more)
  local line = words(job.pool, STATES[job.queue])
  local own = count(line, job.tenant)
  if own == 0 then return 0 end
  local slots, mean = staff(job.pool).slots, pace(job.pool)
  if slots == 0 or not mean then return 0 end
  local ahead = count(job.pool, 'running') + (job.queue == BACKGROUND and count(job.pool, 'waiting') or 0)
  for tenant in tenants(line) do ahead = ahead + math.min(count(line, tenant), own + more) end
  return math.max(0, ahead + more - slots) * mean.ms / slots
end

-- If `more` new jobs would end too late because of others: the milliseconds that they would take, and how many too many.
local function lateness(job, more)
  local wait_ms, run_ms, is_crowded = queued_ms(job, more), needed_ms(job, more)
  local late_ms = wait_ms + run_ms - USABLE_TIME * (job.deadline - now)
  if late_ms <= 0 or not (wait_ms > 0 or is_crowded) then return end
  call('HSET', PACE, words(job.pool, 'refused'), now)
  return wait_ms + run_ms, late_ms
end

-- Whether a job that never ran has waited too long to end in time, while others want its slot.
local function is_hopeless(job)
  if job.seq ~= '0' or now - 1000 * job.accepted_at < NEGLIGIBLE_WAIT * allowed_ms(job) then return false end
  local pool, needed = job.pool or DEFAULT_POOL, needed_ms(job, 1)
  if job.deadline - now >= needed then return false end
  return count(pool, STATES[job.queue]) > 0 or now - (call('HGET', PACE, words(pool, 'refused')) or 0) < needed
end
