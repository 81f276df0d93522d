package memredis

import (
	"bufio"
	"bytes"
	"crypto/sha1" //nolint:gosec // Redis names a script by its SHA-1
	"encoding/hex"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/alicebob/miniredis/v2"
	luajson "github.com/alicebob/miniredis/v2/gopher-json"
	"github.com/alicebob/miniredis/v2/server"
	lua "github.com/yuin/gopher-lua"
)

// Interpreter runs scripts against miniredis as its EVAL does, but in one Lua state and with one pair of
// buffers. Allocating those for every call would be most of the cost of a simulated day. It is not safe for concurrent use.
type Interpreter struct {
	state    *lua.LState
	data     *miniredis.Miniredis
	commands *server.Server
	scripts  map[string]*lua.LFunction

	peer            *server.Peer // the client of the commands that scripts call
	replyBuffer     bytes.Buffer
	directCallCount atomic.Int64 // the commands that bypassed miniredis's own counter
}

// NewInterpreter returns an interpreter whose scripts call the commands of data, which must have been started.
func NewInterpreter(data *miniredis.Miniredis) *Interpreter {
	l := lua.NewState()
	in := &Interpreter{state: l, data: data, commands: data.Server(), scripts: map[string]*lua.LFunction{}}
	in.peer = server.NewPeer(bufio.NewWriter(&in.replyBuffer))
	installIntegerFormat(l)
	luajson.Loader(l)
	l.SetGlobal("cjson", l.Get(-1))
	l.SetGlobal("redis", l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{
		"call": func(l *lua.LState) int {
			reply, err := in.callCommand()
			if err != nil {
				l.RaiseError("%s", err)
			}
			l.Push(reply)
			return 1
		},
		"pcall": func(l *lua.LState) int {
			reply, err := in.callCommand()
			if err != nil {
				reply = newStatusReply(l, "err", err.Error())
			}
			l.Push(reply)
			return 1
		},
		"error_reply": func(l *lua.LState) int {
			l.Push(newStatusReply(l, "err", l.CheckString(1)))
			return 1
		},
	}))
	return in
}

// EvalScript executes an EVAL or EVALSHA command, and replies to client unless it returns an error.
func (in *Interpreter) EvalScript(client *server.Peer, args []string) error {
	l, sha := in.state, args[1]
	keyCount, err := strconv.Atoi(args[2])
	if err == nil && strings.EqualFold(args[0], "eval") {
		sum := sha1.Sum([]byte(args[1])) //nolint:gosec // Redis names a script by its SHA-1
		if sha = hex.EncodeToString(sum[:]); in.scripts[sha] == nil {
			in.scripts[sha], err = loadScript(l, sha, args[1])
		}
	}
	if err != nil {
		return err
	}
	if in.scripts[sha] == nil {
		client.WriteError("NOSCRIPT No matching script")
		return nil
	}
	keys := 3 + keyCount
	l.SetGlobal("KEYS", newLuaList(l, args[3:keys]))
	l.SetGlobal("ARGV", newLuaList(l, args[keys:]))
	l.SetTop(0)
	l.Push(in.scripts[sha])
	if err := l.PCall(0, 1, nil); err != nil {
		return err
	}
	client.WriteRaw(string(appendReply(make([]byte, 0, 512), l.Get(1))))
	return nil
}

// compiledScripts maps a script's SHA-1 to its immutable *lua.FunctionProto, which all interpreters share.
var compiledScripts sync.Map

// loadScript returns source as a function of l. It compiles source once per process.
func loadScript(l *lua.LState, sha, source string) (*lua.LFunction, error) {
	if proto, ok := compiledScripts.Load(sha); ok {
		return l.NewFunctionFromProto(proto.(*lua.FunctionProto)), nil
	}
	script, err := l.LoadString(source)
	if err == nil {
		compiledScripts.Store(sha, script.Proto)
	}
	return script, err
}

func newLuaList(l *lua.LState, items []string) *lua.LTable {
	list := l.CreateTable(len(items), 0)
	for _, item := range items {
		list.Append(lua.LString(item))
	}
	return list
}

// appendReply appends a script's result to buffer, in RESP2.
func appendReply(buffer []byte, value lua.LValue) []byte {
	switch value := value.(type) {
	case lua.LNumber:
		return appendHeader(buffer, ':', int(value))
	case lua.LString:
		return append(append(appendHeader(buffer, '$', len(value)), value...), "\r\n"...)
	case *lua.LTable:
		if text, isError := value.RawGetString("err").(lua.LString); isError {
			return append(buffer, "-"+strings.Join(strings.Fields(string(text)), " ")+"\r\n"...)
		}
		buffer = appendHeader(buffer, '*', value.Len())
		for i := range value.Len() {
			buffer = appendReply(buffer, value.RawGetInt(i+1))
		}
		return buffer
	}
	return appendHeader(buffer, '$', -1)
}

func appendHeader(buffer []byte, kind byte, number int) []byte {
	return append(strconv.AppendInt(append(buffer, kind), int64(number), 10), "\r\n"...)
}
