package memredis

import (
	"strconv"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// callDirectly executes the most frequent commands of the scripts without encoding a reply. It takes the command from
// the Lua stack. For any other command, and for a missing key or an error, it changes nothing and returns nil.
func (in *Interpreter) callDirectly() lua.LValue {
	l, db := in.state, in.data.DB(0)
	command, key, argCount := l.CheckString(1), l.ToString(2), l.GetTop()-1
	switch {
	case command == "EXISTS" && argCount == 1 && db.Exists(key):
		return lua.LNumber(1)
	case command == "PTTL" && argCount == 1:
		if ttl := db.TTL(key); ttl > 0 {
			return lua.LNumber(ttl.Milliseconds())
		}
	case command == "PEXPIRE" && argCount == 2 && db.Exists(key):
		if millis, err := strconv.Atoi(l.CheckString(3)); err == nil && millis > 0 {
			db.SetTTL(key, time.Duration(millis)*time.Millisecond)
			return lua.LNumber(1)
		}
	case command == "HGET" && argCount == 2:
		if value := db.HGet(key, l.CheckString(3)); value != "" {
			return lua.LString(value)
		}
	case command == "HGETALL" && argCount == 1:
		if fields, err := db.HKeys(key); err == nil {
			list := l.CreateTable(2*len(fields), 0)
			for _, field := range fields {
				list.Append(lua.LString(field))
				list.Append(lua.LString(db.HGet(key, field)))
			}
			return list
		}
	}
	return nil
}
