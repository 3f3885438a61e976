package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/conformance"
	"github.com/reprise-data/reprise/sdk/sdktest"
)

const orders = "orders"

type settings = conformance.Settings

// fixture is a cluster with the topic orders, and what a daemon would remember of it.
type fixture struct {
	testing.TB
	*kfake.Cluster
	producer *kgo.Client
	settings settings

	checkpoint []byte
	commits    int
	warnings   []string
}

func newFixture(t testing.TB, partitions int32, options ...kfake.Opt) *fixture {
	cluster, err := kfake.NewCluster(append(options, kfake.SeedTopics(partitions, orders))...)
	must(t, err)
	t.Cleanup(cluster.Close)
	f := &fixture{TB: t, Cluster: cluster, settings: settings{"brokers": cluster.ListenAddrs(), "topic": orders}}
	f.producer = f.client()
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(f.ListenAddrs()...), kgo.DefaultProduceTopic(orders),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.MetadataMinAge(10*time.Millisecond))...)
	must(f, err)
	f.Cleanup(client.Close)
	return client
}

func (f *fixture) send(records ...*kgo.Record) {
	f.Helper()
	must(f, f.producer.ProduceSync(f.Context(), records...).FirstErr())
}

// produce sends values without keys.
func (f *fixture) produce(partition int32, values ...string) {
	f.Helper()
	for _, value := range values {
		f.send(&kgo.Record{Partition: partition, Value: []byte(value)})
	}
}

func (f *fixture) growTo(partitions int32) {
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: orders, Count: partitions}}
	_, err := request.RequestWith(f.Context(), f.producer)
	must(f, err)
	f.producer = f.client()
}

func (f *fixture) recreate(partitions int32) {
	must(f, f.DeleteTopic(orders))
	must(f, f.CreateTopic(orders, partitions, nil))
	f.producer = f.client()
}

func (f *fixture) source(changes settings) (sdk.Source, error) {
	all := maps.Clone(f.settings)
	maps.Copy(all, changes)
	text, err := json.Marshal(all)
	must(f, err)
	return sdk.NewSource(New).New(text)
}

func (f *fixture) check(changes settings) error {
	source, err := f.source(changes)
	if err != nil {
		return err
	}
	return source.Check(f.Context())
}

// read returns the items that were committed.
func (f *fixture) read(changes settings, onItem ...func()) (items []string, _ error) {
	source, err := f.source(changes)
	must(f, err)
	ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
	defer cancel()
	ctx = sdk.WithWarnings(ctx, func(w sdk.Warning) { f.warnings = append(f.warnings, w.Text) })
	err = source.Read(ctx, f.checkpoint, &sdktest.Collector{
		Sent: func(sdktest.Item) error {
			if len(onItem) > 0 {
				onItem[0]()
				onItem = onItem[1:]
			}
			return nil
		},
		Stored: func(batch []sdktest.Item, checkpoint []byte) {
			items, f.checkpoint = append(items, spell(batch)...), checkpoint
			f.commits++
		},
	})
	return items, err
}

// expect reads, and wants these items in any order.
func (f *fixture) expect(changes settings, want ...string) {
	f.Helper()
	got, err := f.read(changes)
	must(f, err)
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		f.Fatalf("read\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func wantError(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("the error should say %q, but is: %v", word, err)
		}
	}
}

func wantBlame(t testing.TB, err error, setting string) {
	t.Helper()
	if blamed, ok := errors.AsType[*sdk.SettingError](err); !ok || blamed.Setting != setting {
		t.Fatalf("the error should blame %s, but is: %v", setting, err)
	}
}

func spell(batch []sdktest.Item) (items []string) {
	for _, item := range batch {
		switch {
		case item.Deleted:
			item.Text = "delete " + item.Text
		case item.Reason != "":
			item.Text = "reject " + item.Origin + ": " + item.Text + ": " + item.Reason
		}
		items = append(items, item.Text)
	}
	return items
}
