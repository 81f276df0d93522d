-- Replaces each task's record if it is the expected one, and changes its history with it. It uses a
-- fixed number of commands for any number of tasks.
--
-- ARGV[8] a JSON list with three numbers for each task: how many history entries it writes, how many it
--         deletes, and the sum of 1 to publish the change, 2 if it has daily counts and 4 if it has an audit entry
-- then    the tasks, at most 1,000
-- then, for each task: the expected record, the replacement, the field and the value of each history entry
--         to write, the field of each to delete, and its daily counts and its audit entry if it has them
--
-- "" stands for no record, so a replacement of "" deletes the record and the task's daily counts.
-- A change to the fleet's record raises the epoch, so that a claim decided without it fails.
--
-- Returns {sequence number, task, its actual record, ...} for the tasks that were not changed.

local maxDays = 30
local layout = cjson.decode(ARGV[8])
local taskCount = #layout / 3
local storedRecords = redis.call('HMGET', KEYS[7], unpack(ARGV, 9, 8 + taskCount))

local reply, recordArgs, recordArgCount, historyArgs, historyArgCount = {sequence}, {}, 0, {}, 0
local feedArgs, deletedTasks, deletedFields, dayFields, days, auditEntries = {}, {}, {}, {}, {}, {}
local overwrittenBatches, fleetRecordChanged, position = {}, false, 9 + taskCount

-- See reserve.lua. A deadline more than a second away predates a clock that was set back.
local reservedTask
if meta.reserved then
  local time = redis.call('TIME')
  local millisLeft = meta.reserved - (time[1] * 1000 + time[2] / 1000)
  reservedTask = millisLeft > 0 and millisLeft <= 1001 and redis.call('HGET', KEYS[8], 'reserved')
end

for i = 1, taskCount do
  local task, expected, replacement, actual = ARGV[8 + i], ARGV[position], ARGV[position + 1], storedRecords[i] or ''
  local flags = layout[3 * i]
  local hasDay, hasAuditEntry = flags % 4 >= 2, flags >= 4
  local firstWrite = position + 2
  local firstDeletion = firstWrite + 2 * layout[3 * i - 2]
  local dayPosition = firstDeletion + layout[3 * i - 1]
  position = dayPosition + (hasDay and 1 or 0) + (hasAuditEntry and 1 or 0)

  local uncommittedID
  if actual ~= expected then
    actual, uncommittedID = resolveRecord(actual, expected)
  end
  if actual ~= expected or task == reservedTask and not hasAuditEntry then
    reply[#reply + 1] = task
    reply[#reply + 1] = actual
  else
    if uncommittedID then
      overwrittenBatches[uncommittedID] = true
    end
    if replacement == '' then
      deletedTasks[#deletedTasks + 1] = task
      deletedFields[#deletedFields + 1] = 'days ' .. task
    else
      recordArgs[recordArgCount + 1], recordArgs[recordArgCount + 2], recordArgCount = task, replacement, recordArgCount + 2
      if task == '' then
        fleetRecordChanged = true
      elseif flags % 2 == 1 then
        feedArgs[#feedArgs + 1] = sequence
        feedArgs[#feedArgs + 1] = task
      end
    end
    for arg = firstWrite, firstDeletion - 1 do
      historyArgCount = historyArgCount + 1
      historyArgs[historyArgCount] = ARGV[arg]
    end
    for arg = firstDeletion, dayPosition - 1 do
      deletedFields[#deletedFields + 1] = ARGV[arg]
    end
    if hasDay then
      dayFields[#dayFields + 1], days[#days + 1] = 'days ' .. task, ARGV[dayPosition]
    end
    if hasAuditEntry then
      auditEntries[#auditEntries + 1] = ARGV[position - 1]
      reservedTask = task ~= reservedTask and reservedTask
    end
  end
end

-- A task's daily counts are one string, newest day first, in which each day follows a byte with its length.
if #days > 0 then
  for i, stored in ipairs(redis.call('HMGET', KEYS[8], unpack(dayFields))) do
    local value, length = string.char(#days[i]) .. days[i] .. (stored or ''), 0
    for _ = 1, maxDays do
      length = length + 1 + (string.byte(value, length + 1) or 0)
    end
    historyArgs[historyArgCount + 1], historyArgs[historyArgCount + 2] = dayFields[i], string.sub(value, 1, length)
    historyArgCount = historyArgCount + 2
  end
end

local function callWithArgs(command, key, args)
  if #args > 0 then
    redis.call(command, key, unpack(args))
  end
end

for id in pairs(overwrittenBatches) do
  rollBackBatch(id)
end
-- The records are written last, so that a rejected command leaves no claim.
callWithArgs('ZADD', KEYS[6], feedArgs)
callWithArgs('HSET', KEYS[8], historyArgs)
callWithArgs('HDEL', KEYS[8], deletedFields)
if #auditEntries > 0 then
  appendAuditEntries(auditEntries)
end
if meta.reserved and not reservedTask then
  redis.call('HDEL', KEYS[1], 'reserved')
  redis.call('HDEL', KEYS[8], 'reserved')
end
if fleetRecordChanged then
  redis.call('HINCRBY', KEYS[1], 'epoch', 1)
end
extendTTL(1, 2, 3, 6, 7, 8)
callWithArgs('HSET', KEYS[7], recordArgs)
callWithArgs('ZREM', KEYS[6], deletedTasks)
callWithArgs('HDEL', KEYS[7], deletedTasks)
if fleetRecordChanged or #feedArgs > 0 then
  notifyReplicas()
end
return reply
