// Package ingest takes records into the store: it parses them and gives them their
// identities on all cores, and then stores them in order, with their checkpoint.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/ordered"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// Progress is what has become of the records of one read.
type Progress struct {
	store.Intake
	// Done and Total are in the plugin's own unit.
	Done, Total int64
	// Notes are what the user should know of the read.
	Notes []string
}

// An Intake takes in one source's records, from one read or push at a time.
type Intake struct {
	// Stored, if set, is called whenever more is durable.
	Stored func(store.Intake)
	// DeletesConfirmed lets a snapshot delete what it would otherwise hold back.
	DeletesConfirmed bool

	store  *store.Store
	graph  *mapping.Graph
	source *config.Source

	preparers sync.Pool
	packer    value.Packer
	// origin is where the last stored record came from, and originStart the first
	// position that was stored from there.
	origin      string
	originStart store.Seq
	repeats     bool
	rows        rowGuard
	// offered holds the records of a snapshot that is being read, by first position.
	offered *store.Seqs

	mutex    sync.Mutex
	progress Progress
}

// New returns an intake for a source.
func New(s *store.Store, g *mapping.Graph, source *config.Source) *Intake {
	in := &Intake{store: s, graph: g, source: source}
	in.preparers.New = func() any {
		return &preparer{identify: g.Identifier(source), redactor: newRedactor(source, s.Secret())}
	}
	return in
}

// Progress returns what is durable so far. Any goroutine may call it.
func (in *Intake) Progress() Progress {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.progress
}

// An item is something that a source found, or that was pushed.
type item struct {
	host.Item
	tally    *store.Intake // of the push that it came by, or nil
	redacted bool
	id       string // of a record that has one, and was rejected for something else
}

// A batch is items that are stored, and acknowledged, together.
type batch struct {
	items  []item
	pieces []*piece
	// before and after join the transactions of the first piece and of the last.
	before, after func(*store.Appender) error
	stored        func()
}

// Read reads the source through its plugin, from its checkpoint.
func (in *Intake) Read(ctx context.Context, plugin *host.Source, follow bool) error {
	snapshot, name := in.store.Snapshot(), in.source.Plugin.Name
	checkpoint, err := snapshot.Checkpoint(in.source.Name, name)
	if snapshot.Close(); err != nil {
		return err
	}
	plugin.Secrets, plugin.Warn = in.store.Secrets(in.source.Name, name), in.note
	if in.source.Snapshot {
		return in.readSnapshot(ctx, plugin, checkpoint)
	}
	start := plugin.Read
	if follow {
		start = plugin.Follow
	}
	reading, err := start(ctx, checkpoint)
	if err != nil {
		return err
	}
	return in.take(ctx, reading, func(a *store.Appender, checkpoint []byte) error { return a.SetCheckpoint(name, checkpoint) })
}

// take stores all of a reading, and closes it. Reached joins the transaction that a
// checkpoint covers.
func (in *Intake) take(ctx context.Context, reading *host.Reading, reached func(a *store.Appender, checkpoint []byte) error) error {
	defer reading.Close()
	return in.run(ctx, func(ctx context.Context, send func(*batch) error) error {
		// A plugin that has nothing to say must not hide a failure of the store.
		defer context.AfterFunc(ctx, reading.Close)()
		for {
			read, err := reading.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			b := &batch{items: make([]item, read.Len()), stored: func() {
				in.change(func(p *Progress) { p.Done, p.Total = read.Done, read.Total })
				read.Release()
				_ = reading.Ack() // if the plugin is gone, Next says why
			}}
			for i := range b.items {
				b.items[i].Item = read.Item(i)
			}
			if read.HasCheckpoint {
				b.after = func(a *store.Appender) error { return reached(a, read.Checkpoint) }
			}
			if err := send(b); err != nil {
				return err
			}
		}
	})
}

// maxGroup is how many prepared batches may wait for the store.
const maxGroup = 4

// run prepares batches on all cores, and stores them in order.
func (in *Intake) run(ctx context.Context, produce func(context.Context, func(*batch) error) error) error {
	in.rows = newRowGuard(in.source)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	prepared := make(chan *batch, maxGroup)
	var err error
	go func() {
		defer close(prepared)
		err = ordered.Run(ctx, produce, in.newPreparer, func(b *batch) error {
			prepared <- b
			return nil
		})
	}()
	var failure error
	for b := range prepared {
		// Batches that were prepared during one sync share the next.
		group := []*batch{b}
		for range len(prepared) {
			group = append(group, <-prepared)
		}
		if failure == nil {
			failure = in.save(group)
		}
		if failure != nil {
			cancel()
		}
	}
	return cmp.Or(failure, err)
}

func (in *Intake) newPreparer() ordered.Worker[*batch, *batch] {
	p := in.preparers.Get().(*preparer)
	return ordered.Worker[*batch, *batch]{
		Work: func(_ context.Context, b *batch) (_ *batch, err error) {
			b.pieces, err = p.prepare(b.items)
			return b, err
		},
		Close: func() { in.preparers.Put(p) },
	}
}

// note says a thing once, also when a read is tried again.
func (in *Intake) note(text string) {
	in.change(func(p *Progress) {
		if !slices.Contains(p.Notes, text) {
			p.Notes = append(p.Notes, text)
		}
	})
}

func (in *Intake) change(change func(*Progress)) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	change(&in.progress)
}
