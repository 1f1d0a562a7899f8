-- Where open jobs wait, whose turn it is, and which idle worker is told. keys.py describes PLACES and IDLE.

local STATES = {[WAITING] = 'waiting', [BACKGROUND] = 'background'}
-- A choice looks at so many tenants, so that its time does not grow with their number.
local MOST_COMPARED = 16

local function count(...)
  local start = words(...)
  return call('ZLEXCOUNT', PLACES, '[' .. start .. ' ', '(' .. start .. '!')
end

-- Among the members that start with `line`, the first whose next word comes after `word`, going round at the end.
local function following(key, line, word)
  local function first(from) return call('ZRANGEBYLEX', key, from, '(' .. line .. '!', 'LIMIT', 0, 1)[1] end
  return word and first('(' .. line .. ' ' .. word .. '!') or first('[' .. line .. ' ')
end

-- Iterates over a queue's tenants in the order of their turns, with the oldest place of each.
local function tenants(line)
  local tenant, first, seen = call('HGET', TURNS, line), nil, 0
  return function()
    local place = seen < MOST_COMPARED and following(PLACES, line, tenant)
    if not place or place == first then return nil end
    tenant, first, seen = place:match('%S+', #line + 1), first or place, seen + 1
    return tenant, place
  end
end

-- Takes the next job out of a queue: the oldest of the tenant with the fewest running. Equals take turns.
local function pop_fairly(pool, queue)
  local line, chosen, chosen_place, fewest = words(pool, STATES[queue]), nil, nil, math.huge
  for tenant, place in tenants(line) do
    local running = count(pool, 'running', tenant)
    if running < fewest then chosen, chosen_place, fewest = tenant, place, running end
    if fewest == 0 then break end
  end
  if not chosen then return nil end
  call('HSET', TURNS, line, chosen)
  call('ZREM', PLACES, chosen_place)
  return chosen_place:match('%S+$'), words(pool, 'running') .. chosen_place:sub(#line + 1)
end

-- Tells the next idle worker that still listens of a job, which it may or may not get.
local function wake(pool, queue, id)
  local line = words(pool, STATES[queue])
  local last = call('HGET', TURNS, line .. ' idle')
  repeat
    local idle = following(IDLE, line, last)
    if not idle then return end
    call('ZREM', IDLE, idle)
    last = idle:sub(#line + 2)
  until call('PUBLISH', last, words(queue, id)) > 0
  call('HSET', TURNS, line .. ' idle', last)
end

local function set_idle(pool, queue, channel, idle)
  local member = words(pool, STATES[queue], channel)
  if idle then call('ZADD', IDLE, 0, member) else call('ZREM', IDLE, member) end
end

-- The fields of a job that say where it belongs, and any others.
local function placed(id, ...)
  return fields(id, 'pool', 'queue', 'tenant', 'accepted_at', ...)
end

local function place(job, state)
  return words(job.pool or DEFAULT_POOL, state, job.tenant, string.format('%017.6f', job.accepted_at), job.id)
end

local function enqueue(job)
  call('ZADD', PLACES, 0, place(job, STATES[job.queue]))
  wake(job.pool or DEFAULT_POOL, job.queue, job.id)
end

-- Takes a job from wherever it is: queued, parked or leased.
local function withdraw(job)
  call('ZREM', PLACES, place(job, STATES[job.queue]), place(job, 'paused'), place(job, 'running'))
  call('HDEL', JOB .. job.id, 'entry', 'lease', 'holder', 'written', 'leased_at', 'crowd')
  call('ZREM', LEASES, job.id)
  call('ZREM', PARKED, job.id)
end

-- Queues a job again, at once or after a pause. It keeps its place among its key's jobs.
local function release(id, pause_ms)
  local job = placed(id, 'deadline', 'cancelled')
  withdraw(job)
  call('HSET', JOB .. id, 'status', 'queued')
  call('ZADD', DUE, job.cancelled and now or job.deadline, id)
  if job.cancelled then return end
  if pause_ms == 0 then return enqueue(job) end
  call('ZADD', PARKED, now + pause_ms, id)
  call('ZADD', PLACES, 0, place(job, 'paused'))
end
