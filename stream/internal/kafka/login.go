package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// loginVersion is the first version of SaslAuthenticate that tells how long a login lasts.
const loginVersion = 1

// connector opens every connection to a broker. kafka-go can do TLS and SASL
// itself, but it ignores the lifetime that the broker gives a login.
type connector struct {
	tls       *tls.Config    // nil for none
	mechanism sasl.Mechanism // nil for none
}

// dial returns a connection that stays logged in.
func (c connector) dial(ctx context.Context, _, address string) (net.Conn, error) {
	first, err := c.open(ctx, address)
	if err != nil {
		return nil, err
	}
	if first.renewAt.IsZero() {
		return first.Conn, nil
	}
	return newRenewingConn(first, func() (session, error) { return c.open(context.WithoutCancel(ctx), address) }), nil
}

// session is a connection after its login.
type session struct {
	net.Conn
	renewAt time.Time // zero if the login does not expire
}

func (c connector) open(ctx context.Context, address string) (s session, err error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	dial := new(net.Dialer).DialContext
	if c.tls != nil {
		dial = (&tls.Dialer{Config: c.tls}).DialContext
	}
	if s.Conn, err = dial(ctx, "tcp", address); err != nil || c.mechanism == nil {
		return s, err
	}
	keepOpen := context.AfterFunc(ctx, func() { _ = s.Close() })
	began := time.Now()
	lifetime, err := c.login(ctx, s.Conn)
	if !keepOpen() {
		err = ctx.Err()
	}
	if err != nil {
		_ = s.Close()
		return session{}, err
	}
	if lifetime > 0 {
		// The other half is the time that a request may take to reach a busy broker.
		s.renewAt = began.Add(lifetime / 2)
	}
	return s, nil
}

// login returns how long the broker will accept requests on conn, or 0 for ever.
func (c connector) login(ctx context.Context, conn net.Conn) (lifetime time.Duration, err error) {
	versions, err := roundTrip[*kmsg.ApiVersionsResponse](conn, kmsg.NewPtrApiVersionsRequest())
	if err != nil {
		return 0, err
	}
	// A broker hangs up on a version that it lacks, which would look like a wrong password.
	if err := checkVersions(versions); err != nil {
		return 0, err
	}
	handshake, err := roundTrip[*kmsg.SASLHandshakeResponse](conn, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: c.mechanism.Name()})
	if err != nil {
		return 0, err
	}
	if err := codeError(handshake.ErrorCode); err != nil {
		return 0, err
	}
	dialogue, message, err := c.mechanism.Start(ctx)
	for done := false; !done && err == nil; {
		var reply *kmsg.SASLAuthenticateResponse
		if reply, err = authenticate(conn, message); err == nil {
			lifetime = time.Duration(reply.SessionLifetimeMillis) * time.Millisecond
			done, message, err = dialogue.Next(ctx, reply.SASLAuthBytes)
		}
	}
	return lifetime, err
}

func authenticate(conn net.Conn, message []byte) (*kmsg.SASLAuthenticateResponse, error) {
	reply, err := roundTrip[*kmsg.SASLAuthenticateResponse](conn, &kmsg.SASLAuthenticateRequest{Version: loginVersion, SASLAuthBytes: message})
	switch {
	case errors.Is(err, io.EOF): // some brokers refuse by hanging up
		return nil, kafkago.SASLAuthenticationFailed
	case err != nil:
		return nil, err
	}
	return reply, codeError(reply.ErrorCode)
}
