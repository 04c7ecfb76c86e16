package kafka

import (
	"crypto/tls"
	"errors"
	"net"
	"slices"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/photoz/photoz/setting"
)

// The settings that errors name: fields of config.Kafka, and of the options of package stream.
const (
	settingBrokers         setting.Name = "Brokers"
	settingTLS             setting.Name = "TLS"
	settingCAFile          setting.Name = "Kafka.CAFile"
	settingCertFile        setting.Name = "Kafka.CertFile"
	settingKeyFile         setting.Name = "Kafka.KeyFile"
	settingSASL            setting.Name = "SASL"
	settingUser            setting.Name = "Kafka.User"
	settingGroup           setting.Name = "Group"
	settingSessionTimeout  setting.Name = "SessionTimeout"
	settingMaxMessageBytes setting.Name = "MaxMessageBytes"
	settingMaxDecodedBytes setting.Name = "MaxDecodedBytes"
	settingSkipLost        setting.Name = "SkipLost"
)

// fatalError marks a failure that trying again cannot cure.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

func fatalf(format string, args ...any) error { return fatalError{setting.Errorf(format, args...)} }

// IsFatal reports whether trying again cannot cure err.
func IsFatal(err error) bool { return errors.As(err, new(fatalError)) }

// IsForbidden reports whether the cluster does not let this user have or use a topic.
func IsForbidden(err error) bool {
	code, ok := errors.AsType[kafkago.Error](err)
	return ok && slices.Contains([]kafkago.Error{
		kafkago.TopicAuthorizationFailed, kafkago.ClusterAuthorizationFailed, kafkago.PolicyViolation,
		kafkago.InvalidTopic, kafkago.InvalidConfiguration, kafkago.InvalidReplicationFactor,
	}, code)
}

// refusal returns advice if err is the cluster's considered answer, and nil if
// it may be an outage.
func refusal(err error) (advice error) {
	if code, ok := errors.AsType[kafkago.Error](err); ok {
		return refusals[code]
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return setting.Errorf("give the broker's certificate authority with %s, and use the host name on its certificate", settingCAFile)
	}
	if errors.As(err, new(tls.RecordHeaderError)) {
		return errors.New("this port does not speak TLS")
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "remote error" {
		return setting.Errorf("the broker refused the TLS handshake; check %s and %s", settingCertFile, settingKeyFile)
	}
	return nil
}

var refusals = map[kafkago.Error]error{
	kafkago.SASLAuthenticationFailed:   setting.Errorf("check %s and the password", settingUser),
	kafkago.UnsupportedSASLMechanism:   setting.Errorf("choose another %s mechanism", settingSASL),
	kafkago.IllegalSASLState:           errors.New("this port does not take SASL"),
	kafkago.TopicAuthorizationFailed:   errors.New("grant this user access to the topic"),
	kafkago.GroupAuthorizationFailed:   setting.Errorf("grant this user access to the group, or choose another with %s", settingGroup),
	kafkago.ClusterAuthorizationFailed: errors.New("grant this user the right"),
	kafkago.InvalidTopic:               errors.New("choose another topic"),
	kafkago.InvalidGroupId:             setting.Errorf("choose another %s", settingGroup),
	kafkago.InconsistentGroupProtocol:  setting.Errorf("another program uses this group; choose another %s", settingGroup),
	kafkago.GroupMaxSizeReached:        errors.New("run fewer processes in this group"),
	kafkago.InvalidSessionTimeout:      setting.Errorf("choose a %s within the broker's limits", settingSessionTimeout),
	kafkago.InvalidPartitionNumber:     errors.New("create the topic yourself"),
	kafkago.InvalidReplicationFactor:   errors.New("create the topic yourself"),
	kafkago.InvalidConfiguration:       errors.New("create the topic yourself"),
	kafkago.PolicyViolation:            errors.New("create the topic yourself"),
	kafkago.MessageSizeTooLarge:        setting.Errorf("lower %s, or raise the topic's max.message.bytes", settingMaxMessageBytes),
	kafkago.RecordListTooLarge:         setting.Errorf("lower %s, or raise the topic's segment.bytes", settingMaxMessageBytes),
	kafkago.InvalidRecord:              errors.New("the topic must not be compacted, since these messages have no key"),
	kafkago.InvalidTimestamp:           errors.New("check this machine's clock"),
	kafkago.UnsupportedVersion:         errors.New("the broker refuses a version of a request that it offered; check any proxy before it, or use Apache Kafka"),
}
