package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/emptypb"

	pluginv1 "github.com/reprise-data/reprise/proto/reprise/plugin/v1"
	"github.com/reprise-data/reprise/sdk/internal/marks"
)

const (
	// maxKills bounds a run with many records, which is killed at fewer than all checkpoints.
	maxKills = 64
	// stopWithin is how long a cancelled read may take to end.
	stopWithin = 10 * time.Second
)

// sourceKit is one run of the cases.
type sourceKit struct {
	Source
	connector
}

func (k *sourceKit) expected(t *testing.T) []string {
	return append(itemsOf(t, "record", k.Records...), itemsOf(t, "deletion", k.Deletions...)...)
}

func (k *sourceKit) firstRead(t *testing.T) {
	var last []byte
	note := func(b batch) bool { last = b.checkpoint; return false }
	got := k.start(t).read(deadline(t), t, nil).until(note)
	want := k.expected(t)
	if missing, extra := without(want, got), without(got, want); len(missing)+len(extra) > 0 {
		t.Fatal("a first read must give each record once" + excerpt("missing", missing) + excerpt("unexpected", extra))
	}
	if last == nil {
		if k.start(t).read(marks.AskForAll(deadline(t)), t, nil).until(note); len(last) > 0 {
			t.Fatal("a read that marks must end with Commit, or the next one sends its last records again")
		}
	}
}

// resume kills the source at each checkpoint, before the acknowledgement, and
// goes on from there. As it never goes back, it suits systems that forget.
func (k *sourceKit) resume(t *testing.T) {
	want := k.expected(t)
	seen, tried := map[string]bool{}, map[string]bool{}
	var checkpoint []byte
	stride := 1 + len(want)/maxKills
	for killed := true; killed; {
		p, before := k.start(t), len(seen)
		tried[string(checkpoint)], killed = true, false
		p.read(marks.AskForAll(deadline(t)), t, checkpoint).until(func(b batch) bool {
			for _, item := range b.items {
				seen[item] = true
			}
			if b.checkpoint != nil {
				checkpoint = b.checkpoint
				// A checkpoint that holds the time is new for ever.
				isNew := stride == 1 && !tried[string(checkpoint)] && len(tried) < 2*len(want)
				killed = isNew || len(seen)-before >= stride && len(seen) <= len(want)
			}
			return killed
		})
		p.kill()
	}
	got := slices.Sorted(maps.Keys(seen))
	missing := slices.DeleteFunc(slices.Clone(want), func(item string) bool { return seen[item] })
	if extra := without(got, want); len(missing)+len(extra) > 0 {
		t.Fatalf("reads that resumed from %d checkpoints must together give every record%s%s", len(tried)-1, excerpt("missing", missing), excerpt("unexpected", extra))
	}
	if k.Add != nil {
		added := itemsOf(t, "record", k.Add(t)...)
		got := k.start(t).read(deadline(t), t, checkpoint).until(func(batch) bool { return false })
		if missing := without(added, got); len(missing) > 0 {
			t.Fatal("a read from the last checkpoint must give what was added since" + excerpt("missing", missing))
		}
	}
}

// cancelWhileIdle acknowledges nothing, so the source soon waits.
func (k *sourceKit) cancelWhileIdle(t *testing.T) {
	p := k.with(k.Idle).start(t)
	ctx, cancel := context.WithCancel(deadline(t))
	r := p.read(marks.AskForAll(ctx), t, nil)
	defer time.AfterFunc(300*time.Millisecond, cancel).Stop()
	var err error
	for err == nil {
		_, err = r.next()
	}
	if ctx.Err() == nil && (k.Idle != nil || !errors.Is(err, io.EOF)) {
		t.Fatalf("the read should have waited, but ended with: %v", err)
	}
	p.wantStop(t)
}

// follow waits for every record, and then cancels. A source that is no
// sdk.Follower is read instead, and ends by itself.
func (k *sourceKit) follow(t *testing.T) {
	p := k.start(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	r, missing := p.begin(ctx, t, &pluginv1.ReadRequest_Start{Follow: true}), k.expected(t)
	for len(missing) > 0 {
		b, err := r.next()
		if err != nil {
			t.Fatalf("Follow must commit every record before it waits; it ended with: %v%s", err, excerpt("missing", missing))
		}
		missing = without(missing, b.items)
		r.ack()
	}
	time.Sleep(100 * time.Millisecond) // for it to begin to wait
	cancel()
	p.wantStop(t)
}

// wantStop fails unless the plugin, whose read has been cancelled, can stop.
func (p *process) wantStop(t *testing.T) {
	// A plugin that is asked to stop waits for its calls. It may not answer.
	stopping, stop := context.WithTimeout(t.Context(), stopWithin)
	defer stop()
	_ = p.conn.Invoke(stopping, "/plugin.GRPCController/Shutdown", &emptypb.Empty{}, &emptypb.Empty{})
	select {
	case <-p.exited:
		if state := p.cmd.ProcessState; !state.Success() {
			t.Fatalf("the plugin was asked to stop, and ended with %v", state)
		}
	case <-stopping.Done():
		t.Fatalf("Read, Follow or Close has not returned %v after the context was cancelled", stopWithin)
	}
}

// reading is a read under way.
type reading struct {
	process *process
	stream  pluginv1.PluginService_ReadClient
	t       *testing.T
}

type batch struct {
	items      []string
	checkpoint []byte // nil if there is none
}

func (p *process) read(ctx context.Context, t *testing.T, checkpoint []byte) *reading {
	t.Helper()
	return p.begin(ctx, t, &pluginv1.ReadRequest_Start{Checkpoint: checkpoint})
}

func (p *process) begin(ctx context.Context, t *testing.T, start *pluginv1.ReadRequest_Start) *reading {
	t.Helper()
	p.attend(t)
	stream, err := p.Read(ctx)
	must(t, err)
	must(t, stream.Send(&pluginv1.ReadRequest{Step: &pluginv1.ReadRequest_Start_{Start: start}}))
	return &reading{p, stream, t}
}

// next returns io.EOF after the last batch.
func (r *reading) next() (batch, error) {
	response, err := r.stream.Recv()
	if err := r.process.outcome(response, err); err != nil {
		return batch{}, err
	}
	b := batch{checkpoint: response.Checkpoint}
	var start uint32
	for i, end := range response.Ends {
		switch data := string(response.Data[start:end]); response.Kinds[i] {
		case pluginv1.ItemKind_ITEM_KIND_RECORD:
			b.items = append(b.items, itemsOf(r.t, "record", data)...)
		case pluginv1.ItemKind_ITEM_KIND_DELETION:
			b.items = append(b.items, itemsOf(r.t, "deletion", data)...)
		default:
			b.items = append(b.items, "unreadable "+data+": "+response.Reasons[uint32(i)])
		}
		start = end
	}
	return b, nil
}

// until acknowledges batches until the read ends or stop says so.
func (r *reading) until(stop func(batch) bool) (items []string) {
	r.t.Helper()
	for {
		b, err := r.next()
		if errors.Is(err, io.EOF) {
			return items
		}
		must(r.t, err)
		if items = append(items, b.items...); stop(b) {
			return items
		}
		r.ack()
	}
}

func (r *reading) ack() {
	// If the read has ended, next says how.
	_ = r.stream.Send(&pluginv1.ReadRequest{Step: &pluginv1.ReadRequest_Ack_{Ack: &pluginv1.ReadRequest_Ack{}}})
}

// itemsOf spells each object of each text in one way, after its kind.
func itemsOf(t *testing.T, kind string, texts ...string) (items []string) {
	t.Helper()
	for _, text := range texts {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		for decoder.More() {
			var object map[string]any
			if err := decoder.Decode(&object); err != nil {
				t.Fatalf("the %s %.200q is no JSON object: %v", kind, text, err)
			}
			items = append(items, kind+" "+spell(exactJSON(object)))
		}
	}
	return items
}
