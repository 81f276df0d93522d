package memredis

import (
	"errors"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// callCommand executes the command on the Lua stack, and returns its reply as redis.call does.
func (in *Interpreter) callCommand() (lua.LValue, error) {
	if reply := in.callDirectly(); reply != nil {
		in.directCallCount.Add(1)
		return reply, nil
	}
	l := in.state
	args := make([]string, l.GetTop())
	for i := range args {
		args[i] = l.CheckString(i + 1)
	}
	in.replyBuffer.Reset()
	in.commands.Dispatch(in.peer, args)
	in.peer.Flush()
	reply := in.replyBuffer.String()
	if message, isError := strings.CutPrefix(reply, "-"); isError {
		return nil, errors.New(strings.TrimSpace(message))
	}
	value, _ := cutReply(l, reply)
	return value, nil
}

// cutReply converts the RESP2 value at the start of text, and returns the text after it. Strings in the value share
// the memory of text.
func cutReply(l *lua.LState, text string) (value lua.LValue, rest string) {
	end := strings.IndexByte(text, '\r')
	kind, header, rest := text[0], text[1:end], text[end+2:]
	if kind == '+' {
		return newStatusReply(l, "ok", header), rest
	}
	number, _ := strconv.Atoi(header)
	switch {
	case kind == ':':
		return lua.LNumber(number), rest
	case number < 0:
		return lua.LFalse, rest
	case kind == '$':
		return lua.LString(rest[:number]), rest[number+2:]
	}
	list := l.CreateTable(number, 0)
	for range number {
		value, rest = cutReply(l, rest)
		list.Append(value)
	}
	return list, rest
}

// newStatusReply returns the table that represents a simple string if field is "ok", or an error if it is "err".
func newStatusReply(l *lua.LState, field, text string) lua.LValue {
	reply := l.CreateTable(0, 1)
	reply.RawSetString(field, lua.LString(text))
	return reply
}
