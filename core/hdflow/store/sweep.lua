-- What every process does for the workers that fail to: `due` names the jobs, and `sweep` gets their keys.

-- Sweeps come twice a second, so a longer gap means that Redis itself was away.
local SILENCE_MS = 2000

local function has_come(key, id)
  return tonumber(call('ZSCORE', key, id) or math.huge) <= now
end

local function postpone(key, id)
  call('ZADD', key, 'XX', math.max(now + GRACE_MS, call('ZSCORE', key, id) or 0), id)
end

-- Release 0.1.0 queues its jobs in streams. Parked for no time, they are put in today's queues by this same sweep.
local function adopt(queue, most)
  local stream = PREFIX .. queue:match(':(.*)')
  for _, entry in ipairs(call('XRANGE', stream, '-', '+', 'COUNT', most)) do
    local id = entry[2][2]
    call('XACK', stream, 'workers', entry[1])
    call('XDEL', stream, entry[1])
    if call('ZSCORE', DUE, id) then call('ZADD', PARKED, now, id) end
  end
end

-- A job that was deleted by hand leaves a place that nothing else would find.
local function drop_a_stale_place()
  local sampled = call('ZRANDMEMBER', PLACES)
  if sampled and not call('ZSCORE', DUE, sampled:match('%S+$')) then call('ZREM', PLACES, sampled) end
end

function operations.due(args)
  if now - (call('GETSET', SWEPT_AT, now) or now) > SILENCE_MS then
    for _, id in ipairs(call('ZRANGE', LEASES, 0, -1)) do
      postpone(LEASES, id)
      postpone(DUE, id)
    end
  end
  for queue in pairs(STATES) do adopt(queue, args.most) end
  drop_a_stale_place()
  local ids = {}
  for _, key in ipairs({LEASES, PARKED, DUE}) do
    for _, id in ipairs(call('ZRANGEBYSCORE', key, '-inf', now, 'LIMIT', 0, args.most)) do ids[#ids + 1] = id end
  end
  return ids
end

local function sweep(id, token)
  local job = placed(id, 'status', 'cancelled', 'deaths', 'max_tries')
  if not is_open(job.status) then
    for _, key in ipairs({LEASES, PARKED, DUE}) do call('ZREM', key, id) end
    return
  end
  if has_come(LEASES, id) then
    job.deaths = call('HINCRBY', JOB .. id, 'deaths', 1)
    if job.deaths < tonumber(job.max_tries) then release(id, 0) else call('ZADD', DUE, now, id) end
  elseif has_come(PARKED, id) then
    release(id, 0)
  end
  if not has_come(DUE, id) then return end
  withdraw(job)
  call('HSET', JOB .. id, 'lease', token)
  call('ZADD', DUE, now + GRACE_MS, id)
  return {terms(job), job.accepted_at, job.cancelled, job.deaths, job.max_tries}
end

-- Queues again what workers dropped, and leases to the caller the jobs that it must end.
function operations.sweep(args)
  local overdue = {}
  for _, id in ipairs(args.ids) do overdue[#overdue + 1] = sweep(id, args.token) end
  return overdue
end
