package sim

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2/server"
)

// networkFaultMode is the effect of a link on messages.
type networkFaultMode string

const (
	noFault          networkFaultMode = "healthy"
	dropAll          networkFaultMode = "dropping all messages"
	dropReplies      networkFaultMode = "dropping replies"       // requests arrive, and replies are lost
	resetConnections networkFaultMode = "resetting connections"  // connections break, and new ones are refused
	holdMessages     networkFaultMode = "holding messages"       // all arrive when the fault ends
	delayMessages    networkFaultMode = "delaying messages"      // by up to half a lease
	dropSome         networkFaultMode = "dropping some messages" // some are dropped, held or reset their connection
)

// normalDelay is the maximum latency of a message on a link with no fault.
const normalDelay = 3 * time.Millisecond

var errRefused = errors.New("connection refused")

// link is the network between one replica and Redis.
type link struct {
	*simulation
	replica *replica

	mu    sync.Mutex
	mode  networkFaultMode
	until instant
	down  bool // Redis is down, or the replica has crashed
	conns map[*conn]bool
}

func (l *link) setFaultMode(mode networkFaultMode, until instant) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.mode, l.until = mode, until; mode == resetConnections {
		l.recordFault(0)
		l.resetAll()
	}
}

// setDown breaks the connections and refuses new ones, or stops refusing.
func (l *link) setDown(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down = down; down {
		l.resetAll()
	}
}

func (l *link) resetAll() {
	for c := range l.conns {
		c.closeWithError(io.EOF)
	}
}

func (l *link) currentMode() networkFaultMode {
	if l.now() >= l.until {
		return noFault
	}
	return l.mode
}

// recordFault records that the replica is unreachable for d from now.
func (l *link) recordFault(d time.Duration) {
	l.withLock(func() { l.replica.linkFaults = append(l.replica.linkFaults, span{l.now(), l.now() + d}) })
}

func (l *link) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	select {
	case <-time.After(normalDelay / 10): // otherwise a retry loop would keep the simulated clock from advancing
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.currentMode() == resetConnections {
		l.recordFault(l.lease / 4)
		return nil, errRefused
	}
	if l.down {
		return nil, errRefused
	}
	c := &conn{link: l, arrived: make(chan struct{}, 1)}
	c.peer = server.NewPeer(bufio.NewWriter(replyWriter{c}))
	l.conns[c] = true
	return c, nil
}

// conn is the client's end of a connection. As with TCP, messages keep their order, and none gets past
// one that was lost. Its link's mutex guards it.
type conn struct {
	link *link
	peer *server.Peer

	unsent            string // the start of a command whose rest is in the next write
	inbox             bytes.Buffer
	arrived           chan struct{}
	deadline          time.Time
	err               error
	requests, replies instant // arrival time of the latest message in each direction
}

// sendMessage drops or delays a message according to the fault mode, and calls arrive on delivery. last is &c.requests or
// &c.replies.
func (c *conn) sendMessage(last *instant, description string, arrive func()) {
	l, now := c.link, c.link.now()
	rng := l.newRand(l.replica.host, now, description)
	delay, mode := randomDuration(rng, normalDelay/10, normalDelay), l.currentMode()
	if mode == dropSome {
		mode = pickOne(rng, dropAll, resetConnections, holdMessages, noFault, noFault, noFault, noFault, noFault, noFault, noFault, noFault, noFault, noFault, noFault, noFault)
	}
	switch {
	case mode == dropAll, mode == dropReplies && last == &c.replies:
		*last = never
		time.AfterFunc(l.until-now+2*l.lease, func() { _ = c.Close() }) // the TCP retransmission timeout
		l.recordFault(l.lease)
		l.traceRedisf(l.replica.host, "loses %s", description)
	case mode == resetConnections:
		c.closeWithError(io.EOF)
		l.recordFault(normalDelay)
		l.traceRedisf(l.replica.host, "breaks the connection at %s", description)
		return
	case mode == holdMessages:
		delay += min(l.until-now, randomDuration(rng, l.lease/2, 8*l.lease))
		l.recordFault(delay)
	case mode == delayMessages:
		delay += randomDuration(rng, 0, l.lease/2)
		l.recordFault(delay)
	}
	if *last < never {
		*last = max(*last+1, now+delay)
		time.AfterFunc(*last-now, arrive)
	}
}

func (c *conn) Write(p []byte) (int, error) {
	c.link.mu.Lock()
	defer c.link.mu.Unlock()
	if c.err != nil {
		return 0, c.err
	}
	c.unsent += string(p)
	for {
		args, rest := cutCommand(c.unsent)
		if args == nil {
			return len(p), nil
		}
		c.unsent = rest
		c.sendMessage(&c.requests, describeCommand(args), func() { c.serveCommand(args) })
	}
}

func (c *conn) serveCommand(args []string) {
	if c.link.redisLoading.Load() {
		c.peer.WriteError("LOADING Redis is loading the dataset in memory")
		c.peer.Flush()
		return
	}
	if c.link.traceRedis {
		c.link.traceRedisf(c.link.replica.host, "> %s", formatCommand(args))
	}
	c.link.redis.executeCommand(c.peer, args)
}

// replyWriter is the server's end of a connection.
type replyWriter struct{ *conn }

func (c replyWriter) Write(p []byte) (int, error) {
	c.link.mu.Lock()
	defer c.link.mu.Unlock()
	p = bytes.Clone(p)
	if c.link.traceRedis {
		c.link.traceRedisf(c.link.replica.host, "< %.400q", p)
	}
	c.sendMessage(&c.replies, "a reply", func() {
		c.link.mu.Lock()
		defer c.link.mu.Unlock()
		if c.err == nil {
			c.inbox.Write(p)
			c.wakeReader()
		}
	})
	return len(p), nil
}

func (c *conn) Read(p []byte) (int, error) {
	c.link.mu.Lock()
	defer c.link.mu.Unlock()
	for c.inbox.Len() == 0 {
		if c.err != nil {
			return 0, c.err
		}
		var expired <-chan time.Time
		if !c.deadline.IsZero() {
			if !time.Now().Before(c.deadline) {
				return 0, os.ErrDeadlineExceeded
			}
			expired = time.After(time.Until(c.deadline))
		}
		c.link.mu.Unlock()
		select {
		case <-c.arrived:
		case <-expired:
		}
		c.link.mu.Lock()
	}
	return c.inbox.Read(p)
}

func (c *conn) wakeReader() {
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

// closeWithError closes the connection. Requests in transit are still delivered.
func (c *conn) closeWithError(err error) {
	if c.err != nil {
		return
	}
	c.err = err
	c.wakeReader()
	delete(c.link.conns, c)
	time.AfterFunc(maxMessageDelay, func() { c.link.redis.executeCommand(c.peer, []string{"unsubscribe"}) })
}

func (c *conn) Close() error {
	c.link.mu.Lock()
	defer c.link.mu.Unlock()
	c.closeWithError(net.ErrClosed)
	return nil
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.link.mu.Lock()
	defer c.link.mu.Unlock()
	c.deadline = t
	return nil
}

func (c *conn) SetDeadline(t time.Time) error  { return c.SetReadDeadline(t) }
func (*conn) SetWriteDeadline(time.Time) error { return nil }
func (*conn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*conn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
