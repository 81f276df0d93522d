-- Precedes the scripts that read or write the records of tasks. It hides staged swaps from them.
--
-- stage.lua writes a batch of replacements ahead of time, and commit.lua makes them take effect in constant
-- time. A staged value is a tag followed by the replacement. The tag is a zero byte, the batch's ID, and the
-- offset and the length of the previous record in the batch's undo log. A batch is uncommitted while the index
-- lists it, and its records then still count as the previous ones. The tag stays until the next swap.
--
-- These fields are in the records hash too, so that an eviction cannot separate them from the staged values.
-- Their names start with a newline, which no task's name contains.
--   staged    the index: a JSON object of the uncommitted batches, each with the epoch of its staging
--   undo ID   the batch's previous records, concatenated
--   tasks ID  its tasks, separated by newlines

local idEnd, offsetEnd, tagLength = 13, 20, 27
local indexField, undoPrefix, tasksPrefix = '\nstaged', '\nundo ', '\ntasks '
local stagedIndex, undoLogs = nil, {}

local function getStagedIndex()
  stagedIndex = stagedIndex or cjson.decode(redis.call('HGET', KEYS[7], indexField) or '{}')
  return stagedIndex
end

local function countTaskRecords()
  local otherFieldCount = next(getStagedIndex()) and 2 or 1 -- The fleet's record, and the index.
  for _ in pairs(stagedIndex) do
    otherFieldCount = otherFieldCount + 2
  end
  return math.max(0, redis.call('HLEN', KEYS[7]) - otherFieldCount)
end

-- Compares part of text without copying it. Lua hashes every byte of each string that it creates.
local function containsAt(text, position, part)
  return string.find(text, part, position, true) == position
end

-- Returns the record that a value of the records hash resolves to, and the ID of its batch if that is uncommitted.
-- The optional expected record only saves a copy.
local function resolveRecord(value, expected)
  if not value or string.byte(value, 1, 1) ~= 0 or #value <= tagLength then
    return value or ''
  end
  local id = next(getStagedIndex()) and string.sub(value, 2, idEnd)
  if not (id and stagedIndex[id]) then
    local isExpected = expected and #value == tagLength + #expected and containsAt(value, tagLength + 1, expected)
    return isExpected and expected or string.sub(value, tagLength + 1)
  end
  undoLogs[id] = undoLogs[id] or redis.call('HGET', KEYS[7], undoPrefix .. id)
  local offset = tonumber(string.sub(value, idEnd + 1, offsetEnd))
  return string.sub(undoLogs[id], offset + 1, offset + tonumber(string.sub(value, offsetEnd + 1, tagLength))), id
end

-- Removes a batch from the index, which commits those of its staged values that remain.
local function removeBatchFromIndex(id)
  stagedIndex[id] = nil
  if next(stagedIndex) then
    redis.call('HSET', KEYS[7], indexField, cjson.encode(stagedIndex))
    redis.call('HDEL', KEYS[7], undoPrefix .. id, tasksPrefix .. id)
  else
    redis.call('HDEL', KEYS[7], indexField, undoPrefix .. id, tasksPrefix .. id)
  end
end

-- Restores the previous records of an uncommitted batch, so that it can no longer be committed.
local function rollBackBatch(id)
  local tasks, args = {}, {}
  for task in string.gmatch(redis.call('HGET', KEYS[7], tasksPrefix .. id), '[^\n]+') do
    tasks[#tasks + 1] = task
  end
  for i, value in ipairs(redis.call('HMGET', KEYS[7], unpack(tasks))) do
    local previous, batchID = resolveRecord(value)
    if batchID == id then
      args[#args + 1] = tasks[i]
      args[#args + 1] = previous
    end
  end
  if #args > 0 then
    redis.call('HSET', KEYS[7], unpack(args))
  end
  removeBatchFromIndex(id)
end

-- Rolls back at most maxBatches of the batches that were staged in another epoch, or in any epoch if Redis is
-- out of memory, and reports whether there were any.
local function rollBackAbandonedBatches(outOfMemory)
  local maxBatches, abandoned = 3, {}
  for id, epoch in pairs(getStagedIndex()) do
    if (outOfMemory or epoch ~= meta.epoch) and #abandoned < maxBatches then
      abandoned[#abandoned + 1] = id
    end
  end
  for _, id in ipairs(abandoned) do
    rollBackBatch(id)
  end
  return #abandoned > 0
end

