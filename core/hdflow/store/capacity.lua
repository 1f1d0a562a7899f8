-- What there is to spend: memory in Redis, tokens in an account, and workers in a pool.

-- What an open job is expected to add, and the shares of `maxmemory` past which no job, and no large job, is accepted.
local GROWTH_BYTES, SHORT_SHARE, FULL_SHARE = 32768, 0.85, 0.95
-- Near the limit jobs are let in and refused by turns, so a shortage is reported for a while after each refusal.
local SHORT_AT, SHORT_LASTS_MS = 'memory short', 5000
local DAY_MS = 86400000

-- Bytes used, the limit, and the most that a new job may have. A Redis that denies INFO counts as having no limit.
local function memory()
  local info = redis.pcall('INFO', 'memory')
  local function number(name)
    local _, found = string.find(type(info) == 'string' and info or '', '\n' .. name .. ':', 1, true)
    return found and tonumber(info:match('%d+', found)) or 0
  end
  local used, most = number('used_memory') - number('mem_not_counted_for_evict'), number('maxmemory')
  if most == 0 then return used, 0, math.huge end
  local expected = used + GROWTH_BYTES * call('ZCARD', DUE)
  return used, most, expected > SHORT_SHARE * most and 0 or FULL_SHARE * most - expected
end

-- An account's tokens since midnight UTC, after adding any.
local function spent(account, adding)
  local today, kept = math.floor(now / DAY_MS), call('HGET', SPENT, account)
  local day, tokens = (kept or ''):match('(%d+) (%d+)')
  tokens = (tonumber(day) == today and tokens or 0) + (adding or 0)
  if adding then call('HSET', SPENT, account, string.format('%d %d', today, tokens)) end
  return tokens
end

-- A worker says that it is ready to serve a model, or with none that it is not. Returns the pool's model: that of the
-- workers who were there first.
function operations.attend(args)
  local key, pool = WORKERS .. args.pool, {workers = 0, slots = 0, expires = 0}
  local function add(worker)
    pool.model, pool.workers, pool.slots = worker.model, pool.workers + 1, pool.slots + worker.slots
    pool.expires = math.max(pool.expires, worker.expires)
  end
  call('HDEL', key, args.channel)
  local others = call('HGETALL', key)
  for i = 1, #others, 2 do
    local worker = cjson.decode(others[i + 1])
    if worker.expires > now then add(worker) else call('HDEL', key, others[i]) end
  end
  if args.model and (pool.model or args.model) == args.model then
    local worker = {model = args.model, slots = args.slots, expires = now + args.lasts_ms}
    add(worker)
    call('HSET', key, args.channel, cjson.encode(worker))
    call('PEXPIREAT', key, pool.expires)
  else
    for queue in pairs(STATES) do set_idle(args.pool, queue, args.channel, false) end
  end
  if pool.model then call('HSET', POOLS, args.pool, cjson.encode(pool)) else call('HDEL', POOLS, args.pool) end
  return pool.model or false
end

function operations.backlog()
  local running = call('ZCARD', LEASES)
  return {call('ZCARD', DUE) - running, running}
end

function operations.memory()
  local used, most, room = memory()
  local short = room == 0 or now - (call('HGET', PACE, SHORT_AT) or 0) < SHORT_LASTS_MS
  return {used, most, short and 1 or 0}
end

-- The pools that are named and those that have workers, and the accounts that are named.
function operations.load(args)
  local pools, tokens = {}, {}
  for _, names in ipairs({args.pools, call('HKEYS', POOLS)}) do
    for _, pool in ipairs(names) do
      local running, there = count(pool, 'running'), staff(pool)
      pools[#pools + 1] = {pool, count(pool) - running, running, there.workers, there.slots}
      if there.workers == 0 then call('HDEL', POOLS, pool) end
    end
  end
  for i, account in ipairs(args.accounts) do tokens[i] = spent(account) end
  return {pools, tokens}
end
