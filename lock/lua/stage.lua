-- Stages a batch of swaps, as staged.lua describes, if every task has the expected record. Otherwise it changes nothing.
--
-- ARGV[8]     the batch's ID
-- ARGV[9]     the expected records, concatenated, which become the undo log
-- ARGV[10]    a JSON list of their lengths
-- ARGV[11...] each task, followed by its staged value
--
-- Returns {sequence number}.

local id, undoLog, lengths = ARGV[8], ARGV[9], cjson.decode(ARGV[10])
local taskCount = #lengths
if meta.reserved then
  return {sequence} -- An operator's action has priority.
end

local tasks = {}
for i = 1, taskCount do
  tasks[i] = ARGV[9 + 2 * i]
end
local actualRecords, position = redis.call('HMGET', KEYS[7], unpack(tasks)), 1
for i = 1, taskCount do
  local actual, uncommittedID = actualRecords[i] or '', nil
  if #actual ~= lengths[i] then -- It may have a tag.
    actual, uncommittedID = resolveRecord(actual)
  end
  if uncommittedID or #actual ~= lengths[i] or not containsAt(undoLog, position, actual) then
    return {sequence}
  end
  position = position + #actual
end

-- The index is written first: a staged value that it does not list would count as committed.
getStagedIndex()[id] = meta.epoch
redis.call('HSET', KEYS[7], indexField, cjson.encode(stagedIndex), undoPrefix .. id, undoLog, tasksPrefix .. id, table.concat(tasks, '\n'))
redis.call('HSET', KEYS[7], unpack(ARGV, 11))
return {sequence}
