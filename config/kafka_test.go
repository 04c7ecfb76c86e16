package config

import (
	"bytes"
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go/sasl/plain"
)

func TestKafkaSettingsAreChecked(t *testing.T) {
	local, far := []string{"127.0.0.1:9092", " localhost:9093"}, []string{"kafka.invalid:9092"}
	for _, c := range []struct {
		settings Kafka
		want     string // "" if they are valid
	}{
		{Kafka{}, "--brokers"},
		{Kafka{Brokers: []string{"localhost"}}, "HOST:PORT"},
		{Kafka{Brokers: []string{"vera:hunter2@localhost:9092"}}, "--sasl-user"},
		{Kafka{Brokers: local, CertFile: "a.pem"}, "give both"},
		{Kafka{Brokers: local, CAFile: "kafka_test.go"}, "no PEM certificate"},
		{Kafka{Brokers: local, Password: "hunter2"}, "without a mechanism"},
		{Kafka{Brokers: local, SASL: "plain", User: "vera"}, "PHOTOZ_SASL_PASSWORD"},
		{Kafka{Brokers: local, SASL: "gssapi", User: "vera", Password: "hunter2"}, "unknown mechanism"},
		{Kafka{Brokers: local, SASL: "scram-sha-256", User: "vera", Password: "hunter2\x07"}, "SCRAM does not allow"},
		{Kafka{Brokers: local, SASL: "plain", User: "vera", Password: "hunter2", PasswordFile: "f"}, "keep one"},
		{Kafka{Brokers: far, SASL: "plain", User: "vera", Password: "hunter2"}, "unencrypted"},
		{Kafka{Brokers: far, SASL: "plain", User: "vera", Password: "hunter2", TLS: true}, ""},
		{Kafka{Brokers: far, SASL: "plain", User: "vera", Password: "hunter2", AllowPlaintext: true}, ""},
		{Kafka{Brokers: local, SASL: "PLAIN", User: "vera", Password: "hunter2"}, ""},
	} {
		_, addressErr := c.settings.Addresses()
		_, tlsErr := c.settings.TLSConfig()
		_, saslErr := c.settings.Mechanism()
		err := cmp.Or(addressErr, tlsErr, saslErr)
		var text string
		if err != nil {
			text = Explain(err)
		}
		if (err == nil) != (c.want == "") || !strings.Contains(text, c.want) || strings.Contains(text, "hunter2") {
			t.Errorf("%+v: got %v, want %q", c.settings, err, c.want)
		}
	}
}

func TestPasswordFileAsEditorsSaveIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(path, []byte("\ufeff two words \r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	mechanism, err := Kafka{SASL: "plain", User: "vera", PasswordFile: path}.Mechanism()
	if err != nil || mechanism.(plain.Mechanism).Password != " two words " {
		t.Errorf("got %q, %v", mechanism, err)
	}
}

func TestPasswordIsNeverPrinted(t *testing.T) {
	settings := Kafka{Password: "hunter2"}
	var text bytes.Buffer
	fmt.Fprintf(&text, "%v %+v %#v", settings, settings, settings)
	slog.New(slog.NewJSONHandler(&text, nil)).Info("", "all", settings, "one", settings.Password)
	if strings.Contains(text.String(), "hunter2") {
		t.Error(text.String())
	}
}
