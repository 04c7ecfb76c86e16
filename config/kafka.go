package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
	"github.com/spf13/pflag"

	"github.com/photoz/photoz/setting"
)

// DefaultConnectTimeout is how long the first connection to Kafka may take.
const DefaultConnectTimeout = 10 * time.Second

// Kafka says how to reach a cluster. Only Brokers is required.
type Kafka struct {
	Brokers        []string      // HOST:PORT
	ConnectTimeout time.Duration // zero means DefaultConnectTimeout

	TLS                       bool // implied by any of the files
	CAFile, CertFile, KeyFile string

	SASL           string // plain, scram-sha-256 or scram-sha-512
	User           string
	Password       Secret
	PasswordFile   string
	AllowPlaintext bool // lets SASL PLAIN leave this machine without TLS
}

// The settings that errors name.
const (
	settingBrokers        setting.Name = "Kafka.Brokers"
	settingTLS            setting.Name = "Kafka.TLS"
	settingCAFile         setting.Name = "Kafka.CAFile"
	settingCertFile       setting.Name = "Kafka.CertFile"
	settingKeyFile        setting.Name = "Kafka.KeyFile"
	settingSASL           setting.Name = "Kafka.SASL"
	settingUser           setting.Name = "Kafka.User"
	settingPasswordFile   setting.Name = "Kafka.PasswordFile"
	settingAllowPlaintext setting.Name = "Kafka.AllowPlaintext"
)

// Secret is a string that prints and logs as a placeholder.
type Secret string

func (Secret) String() string { return "(hidden)" }

// GoString hides the secret from the %#v verb.
func (s Secret) GoString() string { return s.String() }

// MarshalText hides the secret from encoders, those of log/slog among them.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// BindKafka declares the connection flags.
func BindKafka(flags *pflag.FlagSet, k *Kafka) {
	flags.StringSliceVar(&k.Brokers, "brokers", nil, "Kafka brokers, as `HOST:PORT`,...")
	flags.DurationVar(&k.ConnectTimeout, "connect-timeout", DefaultConnectTimeout,
		"give up if no broker answers in this time at the start; later outages are waited out")
	flags.BoolVar(&k.TLS, "tls", false, "connect with TLS")
	flags.StringVar(&k.CAFile, "tls-ca", "", "trust the certificates of this PEM `FILE` instead of the system's")
	flags.StringVar(&k.CertFile, "tls-cert", "", "present the client certificate of this PEM `FILE`")
	flags.StringVar(&k.KeyFile, "tls-key", "", "the PEM `FILE` with the client certificate's key")
	flags.StringVar(&k.SASL, "sasl", "", "log in by this `MECHANISM`: plain, scram-sha-256 or scram-sha-512")
	flags.StringVar(&k.User, "sasl-user", "", "the `NAME` to log in with")
	flags.StringVar(&k.PasswordFile, "sasl-password-file", "", "read the password from this `FILE`, or set "+Variable("sasl-password"))
	flags.BoolVar(&k.AllowPlaintext, "sasl-allow-plaintext", false, "let --sasl plain send the password to another machine without TLS")
	// A flag only so that its variable is known: command lines are public.
	flags.StringVar((*string)(&k.Password), "sasl-password", "", "the password")
	flags.Lookup("sasl-password").Hidden = true
}

// Addresses returns the brokers, checked and without surrounding spaces.
func (k Kafka) Addresses() ([]string, error) {
	if len(k.Brokers) == 0 {
		return nil, setting.Errorf("no broker given: set %s to HOST:PORT", settingBrokers)
	}
	addresses := make([]string, len(k.Brokers))
	for i, broker := range k.Brokers {
		if strings.Contains(broker, "@") {
			return nil, setting.Errorf("%s takes HOST:PORT only: give credentials with %s and %s", settingBrokers, settingUser, settingPasswordFile)
		}
		addresses[i] = strings.TrimSpace(broker)
		host, port, err := net.SplitHostPort(addresses[i])
		if err == nil {
			_, err = strconv.ParseUint(port, 10, 16)
		}
		if err != nil || host == "" {
			return nil, setting.Errorf("%s: %q is not HOST:PORT, such as 127.0.0.1:9092", settingBrokers, broker)
		}
	}
	return addresses, nil
}

func (k Kafka) usesTLS() bool {
	return k.TLS || k.CAFile != "" || k.CertFile != "" || k.KeyFile != ""
}

// TLSConfig loads the certificates. It returns nil if TLS is off.
func (k Kafka) TLSConfig() (*tls.Config, error) {
	if !k.usesTLS() {
		return nil, nil
	}
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if k.CAFile != "" {
		pem, err := os.ReadFile(k.CAFile)
		if err != nil {
			return nil, setting.Errorf("%s: %w", settingCAFile, err)
		}
		settings.RootCAs = x509.NewCertPool()
		if !settings.RootCAs.AppendCertsFromPEM(pem) {
			return nil, setting.Errorf("%s: %s holds no PEM certificate", settingCAFile, k.CAFile)
		}
	}
	if (k.CertFile == "") != (k.KeyFile == "") {
		return nil, setting.Errorf("%s and %s go together: give both", settingCertFile, settingKeyFile)
	}
	if k.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(k.CertFile, k.KeyFile)
		if err != nil {
			return nil, setting.Errorf("%s with %s: %w", settingCertFile.To(k.CertFile), settingKeyFile.To(k.KeyFile), err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings, nil
}

// Mechanism loads the credentials. It returns nil if SASL is off.
func (k Kafka) Mechanism() (sasl.Mechanism, error) {
	if k.SASL == "" {
		if k.User != "" || k.Password != "" || k.PasswordFile != "" {
			return nil, setting.Errorf("a SASL user or password is set without a mechanism: add %s, scram-sha-256 or scram-sha-512", settingSASL.To("plain"))
		}
		return nil, nil
	}
	password, err := k.password()
	if err != nil {
		return nil, err
	}
	if k.User == "" || password == "" {
		return nil, setting.Errorf("%s needs %s, and a password in %s or %s", settingSASL, settingUser, settingPasswordFile, Variable("sasl-password"))
	}
	var hash scram.Algorithm
	switch strings.ToLower(k.SASL) {
	case "plain":
		if !k.usesTLS() && !k.AllowPlaintext && slices.ContainsFunc(k.Brokers, remote) {
			return nil, setting.Errorf("%s would send the password unencrypted: add %s, or %s on a network you trust", settingSASL.To("plain"), settingTLS, settingAllowPlaintext)
		}
		return plain.Mechanism{Username: k.User, Password: password}, nil
	case "scram-sha-256":
		hash = scram.SHA256
	case "scram-sha-512":
		hash = scram.SHA512
	default:
		return nil, setting.Errorf("%s: unknown mechanism %q; use plain, scram-sha-256 or scram-sha-512", settingSASL, k.SASL)
	}
	mechanism, err := scram.Mechanism(hash, k.User, password)
	if err != nil {
		// The library's own message quotes the password.
		return nil, errors.New("the SASL user or password has a character that SCRAM does not allow")
	}
	return mechanism, nil
}

func (k Kafka) password() (string, error) {
	if k.PasswordFile == "" {
		return string(k.Password), nil
	}
	if k.Password != "" {
		return "", setting.Errorf("both %s and %s are set: keep one", settingPasswordFile, Variable("sasl-password"))
	}
	text, err := os.ReadFile(k.PasswordFile)
	if err != nil {
		return "", setting.Errorf("%s: %w", settingPasswordFile, err)
	}
	return strings.TrimRight(strings.TrimPrefix(string(text), "\ufeff"), "\r\n"), nil
}

func remote(broker string) bool {
	host, _, _ := net.SplitHostPort(strings.TrimSpace(broker))
	address, err := netip.ParseAddr(host)
	return host != "localhost" && (err != nil || !address.IsLoopback())
}
