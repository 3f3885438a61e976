package kafka

import (
	"crypto/tls"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/sdk"
)

func TestPage(t *testing.T) {
	page, p := daemontest.ReadPage(t, "plugins/kafka"), daemontest.New(t, "kafka", daemontest.Plugin(t, "kafka"))
	f := newFixture(t, 1, kfake.SeedTopics(1, "customers"))
	customer := func(id, value string) *kgo.Record {
		return &kgo.Record{Topic: "customers", Key: []byte(id), Value: []byte(value)}
	}
	f.send(customer("1", `{"email":"a@example.com"}`), customer("2", "{}"), &kgo.Record{Topic: "customers", Key: []byte("2")})
	p.Env = []string{"KAFKA_BROKERS=" + f.ListenAddrs()[0], "KAFKA_PASSWORD=" + password}
	p.Try(page.Take(t, "hcl", `source "customers"`), settings{"brokers": f.ListenAddrs()[0]})
	p.WantRows("SELECT id, email FROM customers", "1|a@example.com")

	for range 18 {
		f.send(&kgo.Record{Value: []byte(`{"page":"/"}`), Timestamp: time.UnixMilli(1738317600005), Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("a1")}}})
	}
	items, err := f.read(settings{"metadata": true})
	if want := strings.Join(strings.Fields(page.Take(t, "json", "_kafka")), ""); err != nil || items[17] != want {
		t.Errorf("got %q, %v; want %s last", items, err, want)
	}

	certificate, key := selfSigned(t)
	pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	must(t, err)
	f = newFixture(t, 1, kfake.SeedTopics(1, "customers"), kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}}),
		kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "reprise", password))
	trusting, err := sdk.TLSConfig(certificate, "", "")
	must(t, err)
	f.producer = f.client(kgo.DialTLSConfig(trusting), kgo.SASL(scram.Auth{User: "reprise", Pass: password}.AsSha512Mechanism()))
	f.send(customer("3", "{}"))
	p.Write("ca.pem", certificate)
	p.Try(p.Source("source._key", page.Take(t, "hcl", "scram")), settings{"brokers": f.ListenAddrs()[0]})
	p.WantRecord("s", "3")
}
