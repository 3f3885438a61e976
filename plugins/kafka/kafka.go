// Package kafka is the source that reads a Kafka topic.
//
// It joins no consumer group: the offsets are the checkpoint, stored with the records.
// It also makes its own fetch requests. The client's consumer does not say how far it
// has come over offsets that hold no message, so a read could not tell that it is done.
package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/reprise-data/reprise/sdk"
)

type source struct {
	Settings
	options []kgo.Opt
}

// New makes the source.
func New(settings Settings) (sdk.Source, error) {
	options, err := settings.options()
	if err != nil {
		return nil, err
	}
	return &source{settings, options}, nil
}

// Check also fetches, as the right to describe a topic is not the right to read it.
func (s *source) Check(ctx context.Context) error {
	return s.connect(func(c cluster) error {
		t, err := c.survey(ctx)
		if err != nil {
			return err
		}
		for leader, partitions := range t.led {
			var cursors []cursor
			for _, p := range partitions {
				cursors = append(cursors, cursor{partition: p, next: t.ends[p]})
			}
			if _, err := c.fetch(ctx, t.id, leader, cursors, 0); err != nil {
				return err
			}
		}
		return nil
	})
}

// Read goes as far as the topic went when it started.
func (s *source) Read(ctx context.Context, checkpoint []byte, out sdk.Collector) error {
	return s.read(ctx, checkpoint, out, false)
}

// Follow reads until it is cancelled.
func (s *source) Follow(ctx context.Context, checkpoint []byte, out sdk.Collector) error {
	return s.read(ctx, checkpoint, out, true)
}

func (s *source) read(ctx context.Context, stored []byte, out sdk.Collector, follow bool) error {
	at, err := decodeCheckpoint(stored, s.Topic)
	if err != nil {
		return err
	}
	return s.connect(func(c cluster) error {
		r := reader{Settings: s.Settings, cluster: c, out: out, follow: follow, at: at, messages: newMessages(s.Settings, out)}
		return r.run(ctx)
	})
}

func (s *source) connect(use func(cluster) error) error {
	client, err := kgo.NewClient(s.options...)
	if err != nil {
		return sdk.Blame("brokers", "%v", err) // the rest has been checked
	}
	defer client.Close()
	return s.explain(use(cluster{client, s.Topic}))
}

// explain names the setting behind a failure, and says whether it may pass.
func (s *source) explain(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errNoTopic):
		return sdk.Blame("topic", "the cluster has no topic %q; names are case-sensitive", s.Topic)
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return sdk.Blame("topic", "this user may not read %q; grant it READ on the topic", s.Topic)
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return sdk.Blame("password", "the broker refused the user %q with this password, by %s", s.Username, s.SASL)
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return sdk.Blame("sasl", "the broker does not offer %s", s.SASL)
	case errors.Is(err, kerr.IllegalSaslState):
		return sdk.Blame("username", "this port of the broker does not use SASL")
	case untrusted:
		return sdk.Blame("tls_ca", "the broker's certificate is not trusted (%v)", err)
	case network != nil && network.Op == "remote error":
		return sdk.Blame("tls_cert", "the broker refused the TLS connection, and may want another client certificate (%v)", err)
	case errors.Is(err, io.EOF), network != nil && network.Op != "dial" && !network.Timeout():
		// A broker that is stopping hangs up too, so no setting is blamed.
		return sdk.Retryable(fmt.Errorf("a broker hung up; check that tls, sasl, username and password suit its port: %w", err))
	case passes(err):
		if _, unanswered := errors.AsType[requestError](err); unanswered {
			err = fmt.Errorf("%w; check brokers, tls and the addresses that the brokers advertise", err)
		}
		return sdk.Retryable(fmt.Errorf("cannot read %q from %s: %w", s.Topic, strings.Join(s.Brokers, ","), err))
	}
	return err
}

// passes reports whether a failure can come of a broker's restart or a partition's move.
func passes(err error) bool {
	if code, ok := errors.AsType[*kerr.Error](err); ok {
		// The next survey finds out why an offset is out of range.
		return code.Retriable || code == kerr.OffsetOutOfRange
	}
	_, unanswered := errors.AsType[requestError](err)
	return unanswered || errors.Is(err, errStalled)
}
