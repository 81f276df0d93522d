-- Precedes the scripts that change or inspect the membership. Reads the time and the members.
--
-- A member is a JSON object. Format-1 replicas read it too, which fixes the names of its fields:
--   expiry   the lease clock value at which its lease expires
--   request  the number of its latest heartbeat
--   wants    the task set ID that it requests
--   role     the task set ID that it has been granted, or false once its lease has expired
--   came     until the other members have acknowledged it, the sequence number at which it joined
--   cameAt   the lease clock value at that moment
--   format   the highest format that it reads; absent for a format-1 replica
--   labels   its labels, if it has any
-- suspicion.lua adds further fields.

local maxExpiredMembers = 64
local finalRequest = 1e12 -- The request number of a member that has left, above that of any heartbeat.

local time = redis.call('TIME')
local nowMicros = time[1] * 1000000 + time[2]
local nowMillis = math.floor(nowMicros / 1000)

local members, memberCount, dirtyMembers = {}, 0, {}
local memberFields = redis.call('HGETALL', KEYS[2])
for i = 1, #memberFields, 2 do
  members[memberFields[i]], memberCount = cjson.decode(memberFields[i + 1]), memberCount + 1
end

-- Advances the lease clock by at most half a lease. A gap longer than a lease is an outage or a
-- clock jump, and does not count at all, so that repeated jumps do not add up.
local function advanceClock(lease)
  local elapsed = nowMillis - meta.time
  if elapsed > 0 and elapsed <= lease then
    meta.clock = meta.clock + math.min(elapsed, math.floor(lease / 2))
  end
  meta.time = nowMillis
end

-- Removes an expired member from the list. Its lease then counts as expired at meta.since, which
-- is never earlier than its real expiry.
local function removeMember(id)
  meta.since, meta.dropped = math.max(meta.since, members[id].expiry), meta.seq
  members[id], dirtyMembers[id], memberCount = nil, true, memberCount - 1
end

-- Marks the members whose lease has expired, and returns the number of live members.
local function expireMembers()
  local liveCount, expired = 0, {}
  for id, member in pairs(members) do
    if member.role and member.expiry <= meta.clock then
      member.role, dirtyMembers[id], meta.epoch = false, true, meta.epoch + 1
    end
    if member.role then
      liveCount = liveCount + 1
    else
      expired[#expired + 1] = id
    end
  end
  if #expired > maxExpiredMembers then
    table.sort(expired, function(a, b) return members[a].expiry > members[b].expiry end)
    for i = maxExpiredMembers + 1, #expired do
      removeMember(expired[i])
    end
  end
  return liveCount
end

-- Stores meta and the changed members. meta is written first: if Redis rejects a later write, the
-- member count is wrong, and the next heartbeat starts a new generation.
local function saveMembership()
  meta.members = memberCount
  local args = {}
  for name, value in pairs(meta) do
    args[#args + 1] = name
    args[#args + 1] = formatInteger(value)
  end
  redis.call('HSET', KEYS[1], unpack(args))
  for id in pairs(dirtyMembers) do
    if members[id] then
      redis.call('HSET', KEYS[2], id, cjson.encode(members[id]))
    else
      redis.call('HDEL', KEYS[2], id)
      redis.call('HDEL', KEYS[3], id)
    end
    if not (members[id] and members[id].role) then
      redis.call('HDEL', KEYS[4], id, 'index ' .. id)
    end
  end
end

-- Returns five values for each member: its ID, its task set ID, the ms since its lease expired or -1, 1 if it is a
-- suspect, and its labels.
local function encodeMembers()
  local list = {}
  for id, member in pairs(members) do
    local isLive, last = member.role and member.expiry > meta.clock, #list
    list[last + 1], list[last + 2] = id, isLive and member.role or ''
    list[last + 3] = isLive and '-1' or formatInteger(math.max(0, meta.clock - member.expiry))
    list[last + 4], list[last + 5] = member.suspect and '1' or '0', isLive and member.labels or ''
  end
  return list
end

-- Returns the numbers of a view: {TIME in µs, generation, sequence number, epoch, ms left to restore state,
-- ms since the leases of unlisted replicas expired, snapshot version, 1 if the caller's task set is stored,
-- format, number of task records, 1 if Redis is out of memory, the result of computeWatchDelay,
-- 1 if the fleet has ever lost data, the reload signal}.
local function encodeViewNumbers(taskSetStored, outOfMemory, watchDelay)
  local numbers = {
    nowMicros, meta.generation, meta.seq, meta.epoch, math.max(0, meta.settled - meta.clock), meta.clock - meta.since,
    readSnapshotVersion(), taskSetStored and 1 or 0,
    meta.format, countTaskRecords(), outOfMemory and 1 or 0, watchDelay, meta.lost or 0,
    meta.reload or 0,
  }
  for i, number in ipairs(numbers) do
    numbers[i] = formatInteger(number)
  end
  return numbers
end

