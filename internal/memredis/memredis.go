// Package memredis embeds a Redis that needs no socket, for the demo and for tests. It is miniredis,
// which runs the real scripts, and it follows the fake clock of testing/synctest.
package memredis

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// Server is an embedded Redis.
type Server struct {
	*miniredis.Miniredis

	mu    sync.Mutex
	links []*Link

	commandMu     sync.Mutex                  // makes a script atomic with respect to the commands of other clients
	currentClient atomic.Pointer[server.Peer] // the client that holds commandMu
	interpreter   *Interpreter
}

// New starts an empty server.
func New() *Server {
	m := miniredis.NewMiniRedis()
	m.ClockTTL(true)
	if conn, err := m.Dial(); err == nil { // starts the server, which cannot fail without a socket
		_ = conn.Close()
	}
	s := &Server{Miniredis: m, interpreter: NewInterpreter(m)}
	m.Server().SetPreHook(s.executeCommand)
	return s
}

// executeCommand precedes miniredis's handlers, and reports whether it has replied. It gives scripts to the interpreter.
func (s *Server) executeCommand(client *server.Peer, command string, args ...string) bool {
	if client == s.interpreter.peer || client == s.currentClient.Load() {
		return false // a call from this function or from a script
	}
	s.commandMu.Lock()
	defer s.commandMu.Unlock()
	args = append([]string{command}, args...)
	if command != "EVAL" && command != "EVALSHA" {
		s.currentClient.Store(client)
		defer s.currentClient.Store(nil)
		s.interpreter.commands.Dispatch(client, args)
	} else if err := s.interpreter.EvalScript(client, args); err != nil {
		client.WriteError("ERR " + err.Error())
	}
	return true
}

// CommandCount returns the number of commands that clients and scripts have called.
func (s *Server) CommandCount() int {
	return s.Miniredis.CommandCount() + int(s.interpreter.directCallCount.Load())
}

// NewLink returns a new network path to the server, which can be disconnected independently of the others.
func (s *Server) NewLink() *Link {
	l := &Link{server: s, conns: map[*conn]bool{}}
	l.client = redis.NewClient(&redis.Options{
		Addr: "embedded", Dialer: l.dial, Protocol: 2, DisableIdentity: true, ContextTimeoutEnabled: true,
		PoolSize:                 256, // go-redis waits for a connection on timers that outlive a synctest bubble
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.links = append(s.links, l)
	return l
}

// Close closes the server and all its links.
func (s *Server) Close() {
	s.mu.Lock()
	links := s.links
	s.mu.Unlock()
	for _, l := range links {
		_ = l.client.Close()
		l.Disconnect()
	}
	s.Miniredis.Close()
}

// Link is the network between one replica and the server.
type Link struct {
	server *Server
	client *redis.Client

	mu           sync.Mutex
	disconnected bool
	conns        map[*conn]bool
}

// Client returns the client that uses the link.
func (l *Link) Client() *redis.Client { return l.client }

// Disconnect closes the link's connections and refuses new ones.
func (l *Link) Disconnect() {
	l.mu.Lock()
	conns := l.conns
	l.disconnected, l.conns = true, map[*conn]bool{}
	l.mu.Unlock()
	for c := range conns {
		_ = c.Close()
	}
}

// Reconnect lets the link accept connections again after [Link.Disconnect].
func (l *Link) Reconnect() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.disconnected = false
}

func (l *Link) dial(context.Context, string, string) (net.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.disconnected {
		return nil, errors.New("the link to the embedded Redis is disconnected")
	}
	pipe, err := l.server.Dial()
	if err != nil {
		return nil, err
	}
	c := newBufferedConn(pipe)
	c.onClose = func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.conns, c)
	}
	l.conns[c] = true
	return c, nil
}
