-- Stores the caller's task index beside its self-description, with which it is deleted. It stores nothing for a
-- caller that is not a live member, because nothing would delete that.
--
-- ARGV[6] the index, at most 2 MiB
--
-- Returns 1.

if redis.call('HEXISTS', KEYS[4], callerID) == 0 then
  return redis.error_reply('STALE the caller is not a live member')
end
redis.call('HSET', KEYS[4], 'index ' .. callerID, ARGV[6])
return 1
