-- What the operations have in common. The Lua files run as one script, in the order that script.py gives.
-- A caller that gets no reply calls again, so an operation that changes a job must be safe to repeat.
-- An operation touches only the keys that its caller declared: the shared ones, and those of the jobs that it names.

local call = redis.call
local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local operations = {}

-- The time that a live worker has to act on a cancel or a deadline before the job is ended without it.
local GRACE_MS = 5000
-- Lua can unpack only so many values at once.
local MOST_UNPACKED = 1000

local function fields(id, ...)
  local job, values = {id = id}, call('HMGET', JOB .. id, ...)
  for i, name in ipairs({...}) do job[name] = values[i] end
  return job
end

local function is_open(status)
  return status == 'queued' or status == 'running'
end

local function words(...)
  return table.concat({...}, ' ')
end

-- A key's open jobs are counted for each pool, so that those of a pool that is down do not keep it from the others.
local function open_field(tenant, pool)
  return pool and pool ~= DEFAULT_POOL and words(tenant, pool) or tenant
end

local function publish(channels, id, lines)
  if not channels then return end
  local message = id .. '\n' .. table.concat(lines, '\n')
  for channel in channels:gmatch('%S+') do call('PUBLISH', channel, message) end
end

local function push(key, lines)
  for i = 1, #lines, MOST_UNPACKED do call('RPUSH', key, unpack(lines, i, math.min(#lines, i + MOST_UNPACKED - 1))) end
end

-- Numbers events, each `TYPE JSON`, stores them and sends them to the job's watchers. Some have a packed form to store.
local function emit(id, events, packed)
  if #events == 0 then return end
  local seq, lines, live, trace = call('HINCRBY', JOB .. id, 'seq', #events) - #events, {}, {}, {}
  for i, event in ipairs(events) do
    local kind, number = event:match('^%S+'), string.format('%d ', seq + i)
    local kept = (kind == 'delta' or kind == 'asking') and live or trace
    lines[i] = number .. event
    kept[#kept + 1] = packed[i] and number .. kind .. ' ' .. packed[i] or lines[i]
  end
  push(LIVE .. id, live)
  push(TRACE .. id, trace)
  publish(call('HGET', JOB .. id, 'watchers'), id, lines)
end

local function result_line(seq, result)
  return seq .. ' result {"type":"result","result":' .. result .. '}'
end
