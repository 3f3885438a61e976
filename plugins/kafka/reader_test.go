package kafka

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/sdktest"
)

const a, b, c, d = `{"id":"a"}`, `{"id":"b"}`, `{"id":"c"}`, `{"id":"d"}`

func TestEachMessageIsReadOnce(t *testing.T) {
	noEpochs := kversion.Stable()
	noEpochs.SetMaxKeyVersion(kmsg.OffsetForLeaderEpoch.Int16(), -1)
	for name, versions := range map[string]*kversion.Versions{"current": kversion.Stable(), "2.3": kversion.V2_3_0(), "no epochs": noEpochs} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 4, kfake.MaxVersions(versions))
			f.expect(nil)
			f.produce(0, a, b)
			f.produce(2, c)
			f.expect(nil, a, b, c)
			commits := f.commits
			if f.expect(nil); f.commits != commits {
				t.Error("an idle read has committed")
			}
			f.growTo(6)
			f.produce(5, d)
			f.produce(0, a)
			f.expect(nil, a, d)
		})
	}
}

func TestStartAtLatestHoldsOnlyForTheFirstRead(t *testing.T) {
	f := newFixture(t, 1)
	f.settings["start"] = "latest"
	f.produce(0, a)
	f.expect(nil)
	f.growTo(2)
	f.produce(0, b)
	f.produce(1, c)
	f.expect(nil, b, c)
}

func TestAnotherTopicIsReadFromItsStart(t *testing.T) {
	f := newFixture(t, 1, kfake.SeedTopics(1, "returns"))
	f.produce(0, a, b)
	f.expect(nil, a, b)
	f.send(&kgo.Record{Topic: "returns", Value: []byte(c)})
	f.expect(settings{"topic": "returns"}, c)
}

// large fills most of a fetch, so that a few of them take several.
var large = fmt.Sprintf(`{"text":%q}`, strings.Repeat("x", 900<<10))

func (f *fixture) produceLarge(partition int32, count int) {
	f.producer = f.client(kgo.ProducerBatchCompression(kgo.NoCompression()))
	f.produce(partition, slices.Repeat([]string{large}, count)...)
}

func TestReadStopsAtTheEndsThatItFoundFirst(t *testing.T) {
	f := newFixture(t, 1)
	f.produceLarge(0, 7)
	got, err := f.read(nil, func() { f.produce(0, a) })
	if must(t, err); len(got) != 7 {
		t.Fatalf("read %d messages of 7", len(got))
	}
	f.expect(nil, a)
}

func TestLeadersMoveDuringARead(t *testing.T) {
	f := newFixture(t, 1)
	f.produceLarge(0, 7)
	got, err := f.read(nil, func() { must(t, f.MoveTopicPartition(orders, 0, (f.LeaderFor(orders, 0)+1)%3)) })
	if must(t, err); len(got) != 7 {
		t.Fatalf("read %d messages of 7", len(got))
	}
	f.produce(0, a)
	f.expect(nil, a)
}

func TestAFailureHalfwayKeepsWhatCameBefore(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	f.produceLarge(0, 7)
	var fault *kfake.FaultHandle
	first, err := f.read(settings{"timeout": "1s"}, func() {
		fault = f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.KafkaStorageError, Count: -1})
	})
	if !sdk.IsRetryable(err) {
		t.Fatalf("the error should be retryable: %v", err)
	}
	fault.Remove()
	rest, err := f.read(nil)
	if must(t, err); len(first) == 0 || len(first)+len(rest) != 7 {
		t.Fatalf("read %d and %d messages of 7", len(first), len(rest))
	}
}

func TestABrokerThatWithholdsMessagesFailsTheRead(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	f.produce(0, a)
	f.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.KeepControl()
		time.Sleep(50 * time.Millisecond)
		return request.ResponseKind(), nil, true
	})
	_, err := f.read(settings{"timeout": "1s"})
	wantError(t, err, "does not send them")
}

func TestOnlyCommittedTransactionsAreRead(t *testing.T) {
	f := newFixture(t, 1)
	first, second := f.client(kgo.TransactionalID("first")), f.client(kgo.TransactionalID("second"))
	begin := func(client *kgo.Client, value string) {
		must(t, client.BeginTransaction())
		must(t, client.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
	}
	begin(first, a)
	must(t, first.EndTransaction(t.Context(), kgo.TryCommit))
	f.expect(nil, a) // the partition ends in a marker

	begin(first, b)
	begin(second, c)
	f.produce(0, d)
	must(t, first.EndTransaction(t.Context(), kgo.TryAbort))
	f.expect(nil) // it ends in an aborted message, whose marker lies beyond an open transaction

	must(t, second.EndTransaction(t.Context(), kgo.TryCommit))
	f.expect(nil, c, d)
}

func TestCompactedTopic(t *testing.T) {
	f := newFixture(t, 1)
	must(t, f.CreateTopic("compacted", 1, map[string]string{"cleanup.policy": "compact"}))
	f.settings["topic"] = "compacted"
	put := func(key string, n int) {
		f.send(&kgo.Record{Topic: "compacted", Key: []byte(key), Value: fmt.Appendf(nil, `{"n":%d}`, n)})
	}
	put("kept", 0)
	put("k", 1)
	f.expect(nil, `{"n":0,"_key":"kept"}`, `{"n":1,"_key":"k"}`)
	put("k", 2)
	put("k", 3)
	put("last", 4)
	f.Compact()
	f.expect(nil, `{"n":3,"_key":"k"}`, `{"n":4,"_key":"last"}`)
}

// Kafka's cleaner keeps a partition's last batch even when none of its messages is left.
func TestAPartitionEndsInAnEmptiedBatch(t *testing.T) {
	f := newFixture(t, 1)
	f.produce(0, a, b)
	f.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		p := kmsg.NewFetchResponseTopicPartition()
		p.HighWatermark, p.LastStableOffset, p.RecordBatches = 2, 2, emptyBatch(1)
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{{Topic: orders, Partitions: []kmsg.FetchResponseTopicPartition{p}}}
		return response, nil, true
	})
	f.expect(nil)
	f.produce(0, c)
	f.expect(nil, c)
}

func emptyBatch(lastOffset int32) []byte {
	const beforeLength, beforeChecksummed = 12, 21
	batch := kmsg.RecordBatch{Magic: 2, LastOffsetDelta: lastOffset, ProducerID: -1}
	text := batch.AppendTo(nil)
	batch.Length = int32(len(text) - beforeLength)
	batch.CRC = int32(crc32.Checksum(text[beforeChecksummed:], crc32.MakeTable(crc32.Castagnoli)))
	return batch.AppendTo(nil)
}

func TestALossIsNeverSilent(t *testing.T) {
	for name, test := range map[string]struct {
		versions *kversion.Versions
		lose     func(f *fixture)
		says     string
		left     []string
	}{
		"retention": {nil, func(f *fixture) {
			f.produce(0, c, d)
			must(f, f.DeleteRecords(orders, 0, 3))
		}, "offsets 2 to 2 of partition 0 were removed", []string{d}},
		"retention in a new partition": {nil, func(f *fixture) {
			f.growTo(2)
			f.produce(1, c, d)
			must(f, f.DeleteRecords(orders, 1, 1))
		}, "offsets 0 to 0 of partition 1 were removed", []string{d}},
		"a new topic that is longer": {nil, func(f *fixture) {
			f.recreate(1)
			f.produce(0, d, c, b)
		}, "deleted and made again", []string{d, c, b}},
		"a new topic without an ID": {kversion.V2_7_0(), func(f *fixture) {
			f.recreate(1)
			f.produce(0, d)
		}, "partition 0 was", []string{d}},
		"a leader that lacked a message": {nil, func(f *fixture) {
			f.ControlKey(kmsg.OffsetForLeaderEpoch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				f.KeepControl()
				response := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
				response.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{{
					Topic: orders, Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: 1}},
				}}
				if len(f.warnings) > 0 {
					return nil, nil, false
				}
				return response, nil, true
			})
		}, "cut back from offset 2 to 1", []string{b}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 1, kfake.MaxVersions(test.versions))
			f.produce(0, a, b)
			f.expect(nil, a, b)
			test.lose(f)
			for range 2 {
				_, err := f.read(nil)
				wantError(t, err, test.says, "on_loss")
			}
			f.expect(settings{"on_loss": "warn"}, test.left...)
			if len(f.warnings) != 1 || !strings.Contains(f.warnings[0], test.says) {
				t.Errorf("the warnings are %q", f.warnings)
			}
			f.expect(nil)
		})
	}
}

func TestRetentionOfWhatWasReadIsNoLoss(t *testing.T) {
	f := newFixture(t, 1)
	f.produce(0, a, b)
	must(t, f.DeleteRecords(orders, 0, 1))
	f.expect(nil, b)
	must(t, f.DeleteRecords(orders, 0, 2))
	f.expect(nil)
	f.produce(0, c)
	f.expect(nil, c)
}

func TestRetentionOvertakesARead(t *testing.T) {
	f := newFixture(t, 1)
	f.produceLarge(0, 9)
	_, err := f.read(nil, func() { must(t, f.DeleteRecords(orders, 0, 8)) })
	wantError(t, err, "to 7 of partition 0 were removed")
}

func TestFollow(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2)
	source, err := f.source(nil)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	committed, ended := make(chan string, 10), make(chan error, 1)
	go func() {
		ended <- source.(sdk.Follower).Follow(ctx, nil, &sdktest.Collector{Stored: func(items []sdktest.Item, _ []byte) {
			batch := spell(items)
			for _, item := range batch {
				committed <- item
			}
		}})
	}()
	arrives := func(partition int32, value string) {
		t.Helper()
		f.produce(partition, value)
		select {
		case got := <-committed:
			if got != value {
				t.Fatalf("got %s, want %s", got, value)
			}
		case err := <-ended:
			t.Fatalf("the follow ended with %v", err)
		}
	}
	arrives(0, a)
	arrives(1, b)
	must(t, f.MoveTopicPartition(orders, 0, (f.LeaderFor(orders, 0)+1)%3))
	arrives(0, c)
	f.growTo(3)
	arrives(2, d)
	f.recreate(3)
	// The follower may look between the deletion and the creation.
	wantError(t, <-ended, `topic "orders"`)
}
