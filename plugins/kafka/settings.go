package kafka

import (
	"cmp"
	"crypto/tls"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/reprise-data/reprise/sdk"
)

// Settings is the source's config block.
type Settings struct {
	Brokers  []string      `setting:"brokers,required" doc:"One or more brokers, as host:port."`
	Topic    string        `setting:"topic,required" doc:"The topic to read."`
	Start    string        `setting:"start" default:"earliest" oneof:"earliest,latest" doc:"Where the first read starts."`
	KeyField string        `setting:"key_field" default:"_key" doc:"The field that takes a message's key, unless its value has that field."`
	Metadata bool          `setting:"metadata" doc:"Adds the field _kafka: partition, offset, timestamp and headers."`
	OnLoss   string        `setting:"on_loss" default:"fail" oneof:"fail,warn" doc:"What to do if Kafka has dropped messages that may not have been read."`
	Timeout  time.Duration `setting:"timeout" default:"10s" doc:"How long a broker may take to answer."`

	TLS         string `setting:"tls" oneof:"true,false" doc:"Whether to use TLS. By default it is on if a username or a certificate is set."`
	CA          string `setting:"tls_ca" doc:"The authorities to trust instead of the system's, as PEM text."`
	Certificate string `setting:"tls_cert" doc:"The client's certificate, as PEM text."`
	Key         string `setting:"tls_key,secret" doc:"The private key of the client's certificate, as PEM text."`

	SASL     string `setting:"sasl" default:"plain" oneof:"plain,scram-sha-256,scram-sha-512" doc:"How the username and password are checked."`
	Username string `setting:"username" doc:"The SASL user."`
	Password string `setting:"password,secret" doc:"The SASL password."`
}

var (
	topicName     = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)
	brokerAddress = regexp.MustCompile(`^(\[[0-9a-fA-F:.]+\]|[a-zA-Z0-9._-]+)(:\d{1,5})?$`)
)

// options checks the settings, and returns them as the client takes them.
func (s Settings) options() ([]kgo.Opt, error) {
	brokers, badBrokers := s.brokers()
	encryption, badTLS := s.encryption()
	login, badLogin := s.login()
	problems := []error{badBrokers, badTLS, badLogin}
	if !topicName.MatchString(s.Topic) {
		problems = append(problems, sdk.Blame("topic", "must be one topic's name, of letters, digits, dots, dashes and underscores"))
	}
	if s.KeyField == "" || s.KeyField == metadataField {
		problems = append(problems, sdk.Blame("key_field", `must be a field's name other than %q, such as "_key" or "id"`, metadataField))
	}
	if s.Timeout < time.Second || s.Timeout > 15*time.Minute {
		problems = append(problems, sdk.Blame("timeout", `must be between "1s" and "15m"`))
	}
	return []kgo.Opt{
		kgo.SeedBrokers(brokers...), kgo.DialTLSConfig(encryption), kgo.SASL(login...),
		kgo.ClientID("reprise"), kgo.DisableClientMetrics(),
		kgo.DialTimeout(s.Timeout), kgo.RequestTimeoutOverhead(s.Timeout),
		// Enough to try each broker. Waiting for one to come back is the reader's job.
		kgo.RequestRetries(len(brokers)), kgo.RetryTimeout(s.Timeout * time.Duration(len(brokers))),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }),
	}, errors.Join(problems...)
}

// brokers also takes the one string with commas that Kafka's own tools do.
func (s Settings) brokers() (brokers []string, _ error) {
	for broker := range strings.SplitSeq(strings.Join(s.Brokers, ","), ",") {
		if broker = strings.TrimSpace(broker); !brokerAddress.MatchString(broker) {
			return nil, sdk.Blame("brokers", `each must be a host and a port with no scheme, such as "kafka.example.com:9092"`)
		}
		brokers = append(brokers, broker)
	}
	return brokers, nil
}

func (s Settings) encryption() (*tls.Config, error) {
	certificates := cmp.Or(s.CA, s.Certificate, s.Key) != ""
	switch {
	case s.TLS == "false" && certificates:
		return nil, sdk.Blame("tls", "is false, but a certificate or a key is set")
	case s.TLS == "false", s.TLS == "" && !certificates && s.Username == "":
		return nil, nil
	}
	return sdk.TLSConfig(s.CA, s.Certificate, s.Key)
}

func (s Settings) login() ([]sasl.Mechanism, error) {
	auth := scram.Auth{User: s.Username, Pass: s.Password}
	switch {
	case s.Username == "" && s.Password == "" && s.SASL == "plain":
		return nil, nil
	case s.Username == "":
		return nil, sdk.Blame("username", "is required for SASL")
	case s.Password == "":
		return nil, sdk.Blame("password", "is required with a username")
	case s.SASL == "scram-sha-256":
		return []sasl.Mechanism{auth.AsSha256Mechanism()}, nil
	case s.SASL == "scram-sha-512":
		return []sasl.Mechanism{auth.AsSha512Mechanism()}, nil
	}
	return []sasl.Mechanism{plain.Auth{User: s.Username, Pass: s.Password}.AsMechanism()}, nil
}
