-- Starts every script: reads the fleet's metadata and defines the shared functions.
--
-- KEYS[1] meta      hash: the format version and the fleet's counters, all of them integers
-- KEYS[2] members   hash: replica ID -> its lease and task set ID, including expired members
-- KEYS[3] seen      hash: replica ID -> the sequence number of its latest call
-- KEYS[4] replicas  hash: replica ID -> its self-description, and "index ID" -> its task index, for live members
-- KEYS[5] catalogs  hash: task set ID -> the task names
-- KEYS[6] changed   sorted set, the change feed: task, scored by the sequence number of its latest published change
-- KEYS[7] records   hash: task -> its record; the field "" is the fleet's record, and always exists
-- KEYS[8] history   hash: "INDEX TASK" -> a history entry; "days TASK" -> its daily counts; "audit ..." -> the audit log;
--                   "notifier NAME" -> its alert state; "silences" -> the silences; the fields that pool.lua,
--                   reserve.lua and save_checkpoint.lua describe; and the logs of runs
-- KEYS[9] copies    hash: "data TASK_SET_ID" -> a format-1 config snapshot; "index" -> their digests, newest first
-- KEYS[10] snapshots hash: the chunks and the index of the config snapshots, as snapshots.go describes
--
-- In format 2, every key exists while the fleet is up, if only with the placeholder field "".
--
-- ARGV[1] the format in the caller's latest view, or 0
-- ARGV[2] the caller's replica ID, or "" if it is not a member
-- ARGV[3] the generation in the caller's view, or 0
-- ARGV[4] the highest sequence number that the caller has received in that generation
-- ARGV[5] the minimum TTL of the keys, in ms
--
-- Format-1 replicas read the same data, which fixes the names of the keys and of the fields of meta:
--   format      the encoding that replicas may write
--   generation  increases after data loss
--   epoch       increases when the members, the format or the fleet's record change
--   seq         the sequence number of the latest call
--   clock       the lease clock, in ms
--   time        Redis's TIME, in ms, when the lease clock last advanced
--   settled     the lease clock value at which the fleet has finished restoring state
--   since       the lease clock value by which the lease of every unlisted replica had expired
--   dropped     the sequence number at which a member was last removed from the list
--   members     the number of listed members
--   copies      the version of the config snapshots
--   reload      changes when the replicas are to read their polled sources
--   reserved    Redis's TIME, in ms, until which the task in the field "reserved" of history is reserved
--   upgrade     the lease clock value before which the format is not raised
--   lost        1 once the fleet has lost data
--   pools       see pool.lua

local ARGV = ARGV -- A local is faster than a global in the loops over tasks.
local latestFormat = 2
local callerFormat, callerID, ttl = tonumber(ARGV[1]), ARGV[2], ARGV[5]
local callerGeneration, callerSequence = tonumber(ARGV[3]), tonumber(ARGV[4])

local meta = {}
local metaFields = redis.call('HGETALL', KEYS[1])
for i = 1, #metaFields, 2 do
  meta[metaFields[i]] = tonumber(metaFields[i + 1]) or metaFields[i + 1]
end

-- Formats an integer exactly. Lua's own conversion keeps only 14 digits.
local function formatInteger(n)
  return string.format('%.0f', n)
end

-- Reports whether Redis has lost a call whose reply the caller received.
local function hasLostCall()
  if callerID == '' then
    return callerSequence > meta.seq
  end
  return callerSequence > (tonumber(redis.call('HGET', KEYS[3], callerID)) or meta.dropped)
end

-- Extends the TTL of the keys with the given indexes. It never shortens one, because another
-- replica's run may have a longer grace.
local function extendTTL(...)
  if callerID == '' then -- A non-member does not know the retention, so a key that it creates expires with meta.
    ttl = formatInteger(math.max(redis.call('PTTL', KEYS[1]), 1))
  end
  for _, n in ipairs({...}) do
    if redis.call('PTTL', KEYS[n]) < tonumber(ttl) then
      redis.call('PEXPIRE', KEYS[n], ttl)
    end
  end
end

-- Returns a number that changes whenever a config snapshot is saved or its key is lost, and is 0 if there is
-- none. A key of the wrong type counts as empty, so that it does not stop heartbeats.
local function readSnapshotVersion()
  if redis.pcall('HEXISTS', KEYS[10], 'index') == 1 then
    return meta.copies
  end
  return redis.pcall('HEXISTS', KEYS[9], 'index') == 1 and -1 - meta.copies or 0
end

-- Lets the rest of the script write although Redis is out of memory. Redis checks only a script's
-- first write, and never rejects a deletion. Only writes of bounded size may follow.
local function allowWritesWithoutMemory()
  redis.call('HDEL', KEYS[1], '')
end

-- Deletes keys without blocking Redis, or with DEL under a format-1 ACL, which lacks UNLINK.
local function deleteKeys(...)
  if type(redis.pcall('UNLINK', ...)) ~= 'number' then
    redis.call('DEL', ...)
  end
end

-- Makes the other replicas send a heartbeat early. An error is ignored, since they also poll.
local function notifyReplicas()
  redis.pcall('PUBLISH', KEYS[6], callerID)
end

