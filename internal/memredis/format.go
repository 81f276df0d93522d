package memredis

import (
	"math"
	"strconv"

	lua "github.com/yuin/gopher-lua"
)

// installIntegerFormat gives string.format a fast path for the format "%.0f" with an integer >= 0. The scripts
// format every number that way, and gopher-lua's implementation goes through package fmt twice.
func installIntegerFormat(l *lua.LState) {
	library := l.GetGlobal("string")
	format := l.GetField(library, "format").(*lua.LFunction)
	formatAny := format.GFunction
	format.GFunction = func(l *lua.LState) int {
		n, isNumber := l.Get(2).(lua.LNumber)
		if !isNumber || l.CheckString(1) != "%.0f" || math.Signbit(float64(n)) || n > 1<<53 || n != lua.LNumber(int64(n)) {
			return formatAny(l)
		}
		l.Push(lua.LString(strconv.FormatInt(int64(n), 10)))
		return 1
	}
}
