package kafka

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/conformance"
	"github.com/reprise-data/reprise/sdk/sdktest"
)

const password = "correct horse battery"

func TestConformance(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, kfake.EnableSASL(), kfake.Superuser("PLAIN", "reader", password))
	f.producer = f.client(kgo.SASL(plain.Auth{User: "reader", Pass: password}.AsMechanism()))
	var records []string
	for i := range int32(9) {
		f.send(&kgo.Record{Partition: i % 2, Key: fmt.Append(nil, i), Value: fmt.Appendf(nil, `{"n":%d}`, i)})
		records = append(records, fmt.Sprintf(`{"n":%d,"_key":"%d"}`, i, i))
	}
	f.send(&kgo.Record{Key: []byte("0")})
	conformance.Source{
		Binary:   daemontest.Plugin(t, "kafka"),
		Settings: settings{"brokers": f.ListenAddrs(), "topic": orders, "username": "reader", "password": password, "tls": false},
		Mistakes: conformance.Mistakes{
			Bad:    settings{"brokers": "kafka://" + f.ListenAddrs()[0], "topic": "Orders", "start": "now", "key_field": "", "timeout": "0s"},
			Denied: settings{"password": "wrong horse battery"},
		},
		Records:   records,
		Deletions: []string{`{"_key":"0"}`},
		Add:       func(*testing.T) []string { f.produce(2, a); return []string{a} },
		Idle:      settings{"brokers": listen(t).Addr().String()},
	}.Test(t)
}

// listen returns a port that takes connections and never answers.
func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestAnUnknownTopicIsNamedAndNotCreated(t *testing.T) {
	f := newFixture(t, 1, kfake.AllowAutoTopicCreation())
	_, err := f.read(settings{"topic": "missing"})
	wantBlame(t, err, "topic")
	wantError(t, f.check(settings{"topic": "missing"}), `no topic "missing"`)
}

func TestUnreachableBrokers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	closed := listen(t)
	closed.Close()
	for _, address := range []string{closed.Addr().String(), listen(t).Addr().String()} {
		_, err := f.read(settings{"brokers": address, "timeout": "1s"})
		if !sdk.IsRetryable(err) {
			t.Errorf("the error should be retryable: %v", err)
		}
		wantError(t, err, `cannot read "orders" from `+address)
	}
	must(t, f.check(settings{"brokers": closed.Addr().String() + ", " + f.ListenAddrs()[0]}))
}

func TestSASL(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			f := newFixture(t, 1, kfake.EnableSASL(), kfake.Superuser(mechanism, "reader", password))
			wantError(t, f.check(nil), "username")
			f.settings["sasl"], f.settings["username"], f.settings["password"], f.settings["tls"] = mechanism, "reader", password, false
			must(t, f.check(nil))
			wantError(t, f.check(settings{"password": "wrong"}), "password")
			wantBlame(t, f.check(settings{"password": nil}), "password")
		})
	}
}

func TestAPasswordIsNotSentInTheClearUnasked(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("PLAIN", "reader", password))
	f.ControlKey(kmsg.SASLAuthenticate.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		t.Error("the password was sent")
		return nil, nil, false
	})
	wantError(t, f.check(settings{"username": "reader", "password": password, "timeout": "1s"}), "tls")
}

func TestCheckNeedsTheRightToRead(t *testing.T) {
	may := func(operation kmsg.ACLOperation) kfake.ACL {
		return kfake.ACL{Resource: kmsg.ACLResourceTypeTopic, Name: orders, Pattern: kmsg.ACLResourcePatternTypeLiteral, Operation: operation, Allow: true}
	}
	f := newFixture(t, 1, kfake.EnableSASL(), kfake.EnableACLs(),
		kfake.User("PLAIN", "reader", password, may(kmsg.ACLOperationRead)), kfake.User("PLAIN", "viewer", password, may(kmsg.ACLOperationDescribe)))
	f.settings["password"], f.settings["tls"] = password, false
	must(t, f.check(settings{"username": "reader"}))
	wantError(t, f.check(settings{"username": "viewer"}), "grant it READ")
}

// selfSigned returns a certificate for the loopback address, and its key.
func selfSigned(t *testing.T) (certificate, key string) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

func TestTLS(t *testing.T) {
	server, serverKey := selfSigned(t)
	client, clientKey := selfSigned(t)
	pair, err := tls.X509KeyPair([]byte(server), []byte(serverKey))
	must(t, err)
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM([]byte(client))
	f := newFixture(t, 2, kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients}))

	wantError(t, f.check(nil), "tls")
	f.settings["tls_ca"], f.settings["tls_cert"], f.settings["tls_key"] = server, client, clientKey
	must(t, f.check(nil))
	wantBlame(t, f.check(settings{"tls_ca": nil}), "tls_ca")
	wantBlame(t, f.check(settings{"tls_ca": client}), "tls_ca")
	wantBlame(t, f.check(settings{"tls_ca": "ca.pem"}), "tls_ca")
	wantBlame(t, f.check(settings{"tls_key": serverKey}), "tls_key")
	wantBlame(t, f.check(settings{"tls": false}), "tls")
	// The broker's alert can lose the race with its hanging up.
	wantError(t, f.check(settings{"tls_cert": nil, "tls_key": nil}), "tls")
}

// BenchmarkRead includes the work of the cluster, which is in the same process.
func BenchmarkRead(bench *testing.B) {
	for name, count := range map[string]int{"small": 100, "large": 200_000} {
		bench.Run(name, func(bench *testing.B) {
			f := newFixture(bench, 6)
			messages, size := make([]*kgo.Record, count), 0
			for i := range messages {
				value := fmt.Appendf(nil, `{"id":%d,"email":"buyer%d@example.com","lines":[%s{}]}`, i, i, strings.Repeat(`{"sku":"A-100","price":19.90,"quantity":2},`, 10))
				messages[i], size = &kgo.Record{Partition: int32(i % 6), Key: fmt.Append(nil, i), Value: value}, size+len(value)
			}
			f.send(messages...)
			source, err := f.source(nil)
			must(bench, err)
			bench.SetBytes(int64(size))
			for bench.Loop() {
				out := new(sdktest.Collector)
				if must(bench, source.Read(bench.Context(), nil, out)); out.Count != count {
					bench.Fatalf("read %d records of %d", out.Count, count)
				}
			}
			bench.ReportMetric(float64(count*bench.N)/bench.Elapsed().Seconds(), "records/s")
		})
	}
}
