package stream

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/broker"
)

func startBroker(t *testing.T, options ...kfake.Opt) []string {
	b := must(broker.Start("127.0.0.1:0", "", options...))
	t.Cleanup(b.Close)
	return b.ListenAddrs()
}

// selfSigned returns the files of a certificate for loopback that is its own authority.
func selfSigned(t *testing.T) (certFile, keyFile string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		return must(path, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	}
	return write("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))),
		write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key)))
}

func TestSecureConnections(t *testing.T) {
	t.Parallel()
	const password = "correct horse"
	serverCert, serverKey := selfSigned(t)
	clientCert, clientKey := selfSigned(t)
	server := must(config.Kafka{CAFile: clientCert, CertFile: serverCert, KeyFile: serverKey}.TLSConfig())
	server.ClientAuth, server.ClientCAs = tls.RequireAndVerifyClientCert, server.RootCAs
	options := []kfake.Opt{kfake.TLS(server), kfake.EnableSASL()}
	mechanisms := []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}
	for _, mechanism := range mechanisms {
		options = append(options, kfake.Superuser(mechanism, "vera", password))
	}
	right := config.Kafka{
		Brokers: startBroker(t, options...), ConnectTimeout: time.Minute,
		CAFile: serverCert, CertFile: clientCert, KeyFile: clientKey, User: "vera", Password: password,
	}
	logs := new(syncBuffer)
	log := slog.New(slog.NewTextHandler(logs, &slog.HandlerOptions{Level: slog.LevelDebug}))
	refused := func(settings config.Kafka, advice string) {
		t.Helper()
		_, err := Connect(t.Context(), settings, log)
		if !errors.As(err, new(fatalError)) || !strings.Contains(err.Error(), advice) || strings.Contains(err.Error(), "horse") {
			t.Errorf("got %v, want a refusal with %q", err, advice)
		}
	}
	for _, right.SASL = range mechanisms {
		// Serve needs both of kafka-go's kinds of connection.
		r := &rig{T: t, ctx: t.Context(), Cluster: must(Connect(t.Context(), right, log)), in: right.SASL}
		r.publish("a", 0, 10, 0)
		if s := must(r.Serve(r.ctx, ServeOptions{In: r.in, Out: "out", ReadOptions: ReadOptions{Drain: true}}, double)); s.Rows != 10 {
			t.Errorf("%s: %+v", right.SASL, s)
		}
		r.Close()
		wrong := right
		wrong.Password = "wrong horse"
		refused(wrong, "password")
	}
	wrong := right
	wrong.CAFile = clientCert
	refused(wrong, "--tls-ca")
	wrong = right
	wrong.CertFile, wrong.KeyFile = "", ""
	refused(wrong, "--tls-cert")
	if strings.Contains(logs.String(), "horse") {
		t.Error("a password is in the log")
	}
}

func TestUnusableBrokerIsNamed(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(nil)
	defer web.Close()
	stopped := must(broker.Start("127.0.0.1:0", ""))
	gone := stopped.ListenAddrs()
	stopped.Close()
	for name, brokers := range map[string][]string{
		"stopped": gone, "not Kafka": {web.Listener.Addr().String()}, "wants a login": startBroker(t, kfake.EnableSASL()),
	} {
		_, err := Connect(t.Context(), config.Kafka{Brokers: brokers, ConnectTimeout: 200 * time.Millisecond}, nil)
		if err == nil || !strings.Contains(err.Error(), "cannot reach Kafka at "+brokers[0]) {
			t.Errorf("%s: %v", name, err)
		}
	}
	old := config.Kafka{Brokers: startBroker(t, kfake.MaxVersions(kversion.V2_8_0()))}
	if _, err := Connect(t.Context(), old, nil); err == nil || !strings.Contains(err.Error(), "Kafka 3.1 or newer") {
		t.Errorf("an old broker: %v", err)
	}
}

func TestConnectWaitsForABrokerThatIsStarting(t *testing.T) {
	t.Parallel()
	early := must(broker.Start("127.0.0.1:0", ""))
	address := early.Address()
	early.Close()
	late := make(chan *broker.Broker, 1)
	time.AfterFunc(100*time.Millisecond, func() { late <- must(broker.Start(address, "")) })
	r := &rig{T: t, ctx: t.Context(), Cluster: must(Connect(t.Context(), config.Kafka{Brokers: []string{address}}, nil)), in: "in"}
	defer (<-late).Close()
	defer r.Close()
	r.publish("a", 0, 10, 0)
}
