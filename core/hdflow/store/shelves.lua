-- What presets learn from, and what they have learnt. keys.py has the parts of a shelf.

-- What Redis needs for a row, besides its text.
local ROW_BYTES = 400
-- Rows without feedback may take this share of a shelf's limit, on top of it. All shelves may take this share of Redis.
local UNCHECKED_SHARE, SHELVES_SHARE = 0.25, 0.5
-- Scores hold two numbers, one of them times this.
local HIGH = 2 ^ 36
local VERSIONS_KEPT, MOST_AUDITS, SHELF_PAGE_BYTES = 5, 10000, 1048576

local function shelf(args)
  local parts = {name = args.shelf}
  for _, part in ipairs(SHELF_PARTS) do parts[part] = SHELF .. args.shelf .. ':' .. part end
  return parts
end

local function whole(number)
  return string.format('%.0f', number + 0) -- Adding 0 takes the sign off -0.
end

local function counted(s, field)
  return tonumber(call('HGET', s.state, field) or 0)
end

local function charge(s, field, bytes)
  call('HINCRBY', s.state, field, whole(bytes))
  call('HINCRBY', SHELVES, s.name, whole(bytes))
end

local function room_in_redis()
  local _, most = memory()
  if most == 0 then return math.huge end
  for _, bytes in ipairs(call('HVALS', SHELVES)) do most = most - bytes / SHELVES_SHARE end
  return most * SHELVES_SHARE
end

-- Which limit these bytes would pass, if any.
local function lacks_room(s, args, bytes, new_bytes)
  if bytes > 0 and counted(s, 'bytes') + bytes > args.max_bytes then return 'shelf' end
  if new_bytes > 0 and new_bytes > room_in_redis() then return 'redis' end
end

local function row_bytes(s, id)
  local bytes = call('HSTRLEN', s.rows, id)
  return bytes > 0 and ROW_BYTES + bytes + call('HSTRLEN', s.feedback, id) or 0
end

local function add_row(s, id, row)
  local place = call('HINCRBY', s.state, 'places', 1)
  call('HSET', s.rows, id, row)
  call('ZADD', s.order, place, id)
  return place
end

local function drop_row(s, id)
  local bytes = row_bytes(s, id)
  if bytes == 0 then return 0 end
  charge(s, call('ZREM', s.unchecked, id) == 1 and 'unchecked_bytes' or 'bytes', -bytes)
  for _, key in ipairs({s.rows, s.feedback}) do call('HDEL', key, id) end
  for _, key in ipairs({s.order, s.review}) do call('ZREM', key, id) end
  call('INCR', DELETIONS)
  return bytes
end

-- Drops the oldest row without feedback. If reviewers passed it over, what is left of the sample is less fair.
local function evict(s)
  local id = call('ZRANGE', s.unchecked, 0, 0)[1]
  if tonumber(call('ZSCORE', s.review, id) or HIGH) < counted(s, 'reviewed_to') then
    call('HINCRBY', s.state, 'passed_over', 1)
    call('HSET', s.state, 'passed_over_at', now / 1000)
  end
  return drop_row(s, id)
end

-- Counts a job that is about to end, and keeps its row if one is given. A later holder's row replaces an earlier's.
-- Returns 0 if there is no room for it.
function operations.keep(args, texts)
  local s = shelf(args)
  if call('HGET', JOB .. args.id, 'lease') ~= args.token or call('HEXISTS', s.feedback, args.id) == 1 then return 1 end
  if drop_row(s, args.id) == 0 then
    for name, count in pairs(args.counts) do call('HINCRBY', s.state, name .. ':' .. args.version, count) end
  end
  if not texts[1] then return 1 end
  local bytes = ROW_BYTES + #texts[1]
  local room = math.min(UNCHECKED_SHARE * args.max_bytes - counted(s, 'unchecked_bytes'), room_in_redis())
  if bytes > room + counted(s, 'unchecked_bytes') then return 0 end
  while room < bytes do room = room + evict(s) end
  local place = add_row(s, args.id, texts[1])
  charge(s, 'unchecked_bytes', bytes)
  call('ZADD', s.unchecked, place, args.id)
  if args.waits then call('ZADD', s.review, whole(place + (args.is_sampled and 0 or HIGH)), args.id) end
  return 1
end

-- Adds all the rows or none. The texts are each row and its feedback, in turn. A known row only gets the feedback.
function operations.add_rows(args, texts)
  local s, bytes = shelf(args), 0
  for i, id in ipairs(args.ids) do
    if row_bytes(s, id) == 0 then bytes = bytes + ROW_BYTES + #texts[2 * i - 1] end
    bytes = bytes + #texts[2 * i] - call('HSTRLEN', s.feedback, id)
  end
  local limit = lacks_room(s, args, bytes, bytes)
  if limit then return limit end
  for i, id in ipairs(args.ids) do
    local before = row_bytes(s, id)
    if before == 0 then add_row(s, id, texts[2 * i - 1]) end
    call('HSET', s.feedback, id, texts[2 * i])
    charge(s, 'bytes', row_bytes(s, id) - before)
  end
  return false
end

-- Keeps the latest of the versions' stops where a job finds it in one read.
local function note_latest_stop(s)
  local latest
  for number = 0, counted(s, 'last') do
    local stop = call('HGET', s.state, 'stop:' .. number)
    if stop and (not latest or cjson.decode(stop).at > cjson.decode(latest).at) then latest = stop end
  end
  if latest then call('HSET', s.state, 'latest_stop', latest) else call('HDEL', s.state, 'latest_stop') end
end

-- Page's cumulative sum over a version's audits, in the order of their jobs. It is worked out anew each time, so that
-- a mistaken audit can be corrected.
local function watch(s, audit)
  local from, to = whole(audit.version * HIGH), '(' .. whole((audit.version + 1) * HIGH)
  local found = call('ZREVRANGEBYSCORE', s.audits, to, from, 'WITHSCORES', 'LIMIT', 0, MOST_AUDITS)
  local all_wrong, sum, wrong, total, stop = 0, 0, 0, 0, nil
  for i = #found, 2, -2 do
    local is_wrong = found[i] % 2
    all_wrong, wrong, total = all_wrong + is_wrong, wrong + is_wrong, total + 1
    sum = sum + (is_wrong == 1 and audit.wrong_step or audit.right_step)
    if sum <= 0 then sum, wrong, total = 0, 0, 0 end
    if sum >= audit.limit and not stop then stop = {wrong = wrong, total = total} end
  end
  call('HSET', s.state, 'audits:' .. audit.version, #found / 2, 'wrong:' .. audit.version, all_wrong)
  local field = 'stop:' .. audit.version
  if not stop then return call('HDEL', s.state, field) end
  stop.at = now / 1000
  call('HSETNX', s.state, field, cjson.encode(stop))
end

function operations.feedback(args, texts)
  local s, id = shelf(args), args.id
  local before = row_bytes(s, id)
  if before == 0 then return false end
  local more, moved = #texts[1] - call('HSTRLEN', s.feedback, id), call('ZSCORE', s.unchecked, id) and before or 0
  if lacks_room(s, args, moved + more, 0) then return 'shelf' end
  call('HSET', s.feedback, id, texts[1])
  local turn = tonumber(call('ZSCORE', s.review, id) or HIGH)
  if turn < HIGH and turn > counted(s, 'reviewed_to') then call('HSET', s.state, 'reviewed_to', whole(turn)) end
  for _, key in ipairs({s.unchecked, s.review}) do call('ZREM', key, id) end
  if moved > 0 then charge(s, 'unchecked_bytes', -moved) end
  charge(s, 'bytes', moved + more)
  if args.audit then
    local score = args.audit.version * HIGH + 2 * call('ZSCORE', s.order, id) + (args.audit.is_wrong and 1 or 0)
    call('ZADD', s.audits, whole(score), id)
    watch(s, args.audit)
    note_latest_stop(s)
  end
  return false
end

function operations.read_rows(args)
  local s = shelf(args)
  return {call('HMGET', s.rows, unpack(args.ids)), call('HMGET', s.feedback, unpack(args.ids))}
end

-- The rows that follow a cursor in `order` or `review`, their feedback, and the next cursor.
function operations.page_rows(args)
  local s, rows, feedback, bytes = shelf(args), {}, {}, 0
  local found = call('ZRANGEBYSCORE', s[args.part], '(' .. args.after, '+inf', 'WITHSCORES', 'LIMIT', 0, args.limit + 1)
  for i = 1, #found / 2 do
    if i > args.limit or bytes > SHELF_PAGE_BYTES then return {rows, feedback, whole(found[2 * i - 2])} end
    rows[i], feedback[i] = call('HGET', s.rows, found[2 * i - 1]), call('HGET', s.feedback, found[2 * i - 1])
    bytes = bytes + #rows[i]
  end
  return {rows, feedback, false}
end

function operations.delete_row(args)
  return drop_row(shelf(args), args.id)
end

function operations.delete_shelf(args)
  local s = shelf(args)
  for _, part in ipairs(SHELF_PARTS) do call('UNLINK', s[part]) end
  call('HDEL', SHELVES, s.name)
  call('INCR', DELETIONS)
end

-- Removes the data that no version has.
local function tidy(s)
  local used = {[call('HGET', s.state, 'unpublished') or ''] = true}
  for _, version in ipairs(call('HVALS', s.versions)) do used[cjson.decode(version).id] = true end
  for _, id in ipairs(call('HKEYS', s.data)) do
    if not used[id] then
      charge(s, 'bytes', -call('HSTRLEN', s.data, id))
      call('HDEL', s.data, id)
      call('INCR', DELETIONS)
    end
  end
end

function operations.upload(args, texts)
  local s = shelf(args)
  call('HSET', s.state, 'unpublished', args.id)
  tidy(s)
  if call('HEXISTS', s.data, args.id) == 1 then return false end
  local limit = lacks_room(s, args, #texts[1], #texts[1])
  if limit then return limit end
  call('HSET', s.data, args.id, texts[1])
  charge(s, 'bytes', #texts[1])
  return false
end

function operations.publish(args, texts)
  local s = shelf(args)
  if call('HGET', s.versions, counted(s, 'version')) == texts[1] then return 1 end
  if call('HGET', s.state, 'unpublished') ~= args.id or call('HEXISTS', s.data, args.id) == 0 then return 0 end
  local number, kept = call('HINCRBY', s.state, 'last', 1), {}
  -- The version in use stays, since jobs that began with it may be running.
  for _, other in ipairs(call('HKEYS', s.versions)) do
    if tonumber(other) ~= counted(s, 'version') then kept[#kept + 1] = tonumber(other) end
  end
  table.sort(kept)
  for i = 1, #kept + 2 - VERSIONS_KEPT do call('HDEL', s.versions, kept[i]) end
  call('HSET', s.versions, number, texts[1])
  call('HSET', s.state, 'version', number)
  call('HDEL', s.state, 'unpublished')
  tidy(s)
  return 1
end

function operations.restore(args)
  local s = shelf(args)
  if call('HEXISTS', s.versions, args.number) == 0 then return 0 end
  call('HSET', s.state, 'version', args.number)
  return 1
end

-- A version's number, itself, and the shelf's latest stop. With no number, it is the version in use.
function operations.standing(args)
  local s = shelf(args)
  local number = args.number or counted(s, 'version')
  return {number, call('HGET', s.versions, number), call('HGET', s.state, 'latest_stop')}
end

function operations.read_data(args)
  return call('HGET', shelf(args).data, args.id)
end

function operations.read_shelf(args)
  local s = shelf(args)
  local sizes = {call('HLEN', s.rows), call('HLEN', s.feedback), call('ZCARD', s.review)}
  return {call('HGETALL', s.state), call('HGETALL', s.versions), sizes}
end

function operations.list_shelves()
  return call('HKEYS', SHELVES)
end
