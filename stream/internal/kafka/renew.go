package kafka

import (
	"cmp"
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

// renewingConn is a connection to a broker that limits the life of a login
// (connections.max.reauth.ms), and hangs up at the first request after that.
// kafka-go would take this for the end of its membership, and the whole group
// would rebalance. So between two requests the socket is replaced by one with
// a new login. Kafka ties nothing else to a socket.
//
// One goroutine may write while another reads, and every request must have a response.
type renewingConn struct {
	reopen              func() (session, error)
	requests, responses frameCounter
	// pending holds a token from the start of a request to the end of its
	// response. A broker handles them one at a time anyway.
	pending chan struct{}

	mutex                       sync.Mutex
	current                     session
	readDeadline, writeDeadline time.Time
	closed                      chan struct{}
	markClosed                  func()
}

func newRenewingConn(first session, reopen func() (session, error)) *renewingConn {
	c := &renewingConn{reopen: reopen, current: first, pending: make(chan struct{}, 1), closed: make(chan struct{})}
	c.markClosed = sync.OnceFunc(func() { close(c.closed) })
	return c
}

func (c *renewingConn) session() session {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.current
}

func (c *renewingConn) Write(p []byte) (int, error) {
	if len(p) > 0 && c.requests.between() {
		if err := c.startRequest(); err != nil {
			return 0, err
		}
	}
	n, err := c.session().Write(p)
	c.requests.advance(p[:n])
	return n, err
}

func (c *renewingConn) Read(p []byte) (int, error) {
	n, err := c.session().Read(p)
	if c.responses.advance(p[:n]); n > 0 && c.responses.between() {
		select {
		case <-c.pending:
		default:
		}
	}
	return n, err
}

// startRequest waits for the last response, and then renews the login if that is due.
func (c *renewingConn) startRequest() error {
	select {
	case c.pending <- struct{}{}:
	case <-c.closed:
		return net.ErrClosed
	case <-time.After(requestTimeout):
		return os.ErrDeadlineExceeded
	}
	if due := c.session().renewAt; due.IsZero() || time.Now().Before(due) {
		return nil
	}
	next, err := c.reopen()
	if err != nil {
		return errors.Join(err, c.Close())
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	select {
	case <-c.closed:
		return cmp.Or(next.Close(), net.ErrClosed)
	default:
	}
	_ = c.current.Close() // nothing is in flight on it
	c.current = next
	return errors.Join(next.SetReadDeadline(c.readDeadline), next.SetWriteDeadline(c.writeDeadline))
}

func (c *renewingConn) Close() error {
	c.markClosed()
	return c.session().Close()
}

func (c *renewingConn) LocalAddr() net.Addr  { return c.session().LocalAddr() }
func (c *renewingConn) RemoteAddr() net.Addr { return c.session().RemoteAddr() }

func (c *renewingConn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

func (c *renewingConn) SetReadDeadline(t time.Time) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.readDeadline = t
	return c.current.SetReadDeadline(t)
}

func (c *renewingConn) SetWriteDeadline(t time.Time) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.writeDeadline = t
	return c.current.SetWriteDeadline(t)
}

// frameCounter follows one direction of a connection, in which each request or
// response comes after its length, in four big-endian bytes.
type frameCounter struct {
	lengthBytes int // seen of the current frame
	left        int64
}

func (f *frameCounter) between() bool { return f.lengthBytes == 0 }

func (f *frameCounter) advance(p []byte) {
	for len(p) > 0 {
		if f.lengthBytes < 4 {
			f.lengthBytes, f.left, p = f.lengthBytes+1, f.left<<8|int64(p[0]), p[1:]
		} else {
			n := min(f.left, int64(len(p)))
			f.left, p = f.left-n, p[n:]
		}
		if f.lengthBytes == 4 && f.left == 0 {
			f.lengthBytes = 0
		}
	}
}
