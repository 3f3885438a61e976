// Package deliver keeps destinations' tables in step with the store, exactly once.
//
// One writer per table takes turns. A turn selects versions from one snapshot, maps
// them on all cores, and commits their rows with a number. Live delivery, a backfill,
// a change in a linked source and a replay differ only in what they select.
package deliver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/link"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
)

// A Step is a point of the commit protocol.
type Step string

// The steps of a commit, in order.
const (
	Opened    Step = "opened"    // the table is open, and the store does not know yet
	Sent      Step = "sent"      // the destination has the rows
	Intended  Step = "intended"  // the intent is saved
	Committed Step = "committed" // the rows are in the table
	Applied   Step = "applied"   // the store knows it
)

// Options are what all writers of a store share.
type Options struct {
	Store *store.Store
	Links *link.Index
	// TurnTime is how long a turn goes on adding to its commit, unless its table is very large.
	TurnTime time.Duration
	// Reached is called at each step, so that a test can crash there.
	Reached func(Step)
	// Landed, if set, is told how long each commit took, its mapping included.
	Landed func(time.Duration)
}

// A Writer delivers one output of one revision. It is safe for concurrent use.
type Writer struct {
	Options
	graph       *mapping.Graph
	output      *mapping.Output
	revision    int64
	destination func() (*host.Destination, error)
	workers     map[*mapping.Feed]*sync.Pool
	progress    progress

	turns sync.Mutex   // guards what follows
	open  *host.Writer // nil until opened, and after an error that leaves a commit in doubt
	state *store.Table
	// What live work is refreshing, and what a replay has selected.
	refreshing, replaying memo
	// erring says, by source, whether the table may list errors. The store is slow to say
	// so after many have been cleared, since it steps over each.
	erring map[string]bool
}

// NewWriter returns a writer, which opens its table at its first turn.
func NewWriter(o Options, g *mapping.Graph, output *mapping.Output, revision int64, destination func() (*host.Destination, error)) *Writer {
	w := &Writer{Options: o, graph: g, output: output, revision: revision, destination: destination, workers: map[*mapping.Feed]*sync.Pool{}}
	if w.Reached == nil {
		w.Reached = func(Step) {}
	}
	for _, feed := range output.Feeds {
		w.workers[feed] = &sync.Pool{New: func() any { return w.newWorker(feed) }}
	}
	return w
}

// TableName returns the name under which the store knows an output's table.
func TableName(o *mapping.Output) store.TableName {
	return store.TableName{Destination: o.Destination.Name, Table: o.Table}
}

// Table returns an output's table as its destination is to keep it.
func Table(o *mapping.Output) sdk.Table {
	return sdk.Table{Name: o.Table, Mode: o.Mode, Columns: slices.Concat(o.Columns, o.Mode.System())}
}

// Named puts an output's name into a destination's advice, since plugins know only tables.
func Named(o *mapping.Output, err error) error {
	if err == nil || !strings.Contains(err.Error(), "--rebuild OUTPUT") {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), "--rebuild OUTPUT", "--rebuild "+o.Name))
}

// Turn makes at most one commit: of live work, or of this output's part of a replay.
// It reports whether that work is done, as of the turn's start.
func (w *Writer) Turn(ctx context.Context, replay *store.Replay) (done bool, err error) {
	w.turns.Lock()
	defer w.turns.Unlock()
	if w.open == nil {
		err = w.openTable(ctx, w.output.Mode)
	}
	if err == nil {
		done, err = w.turn(ctx, replay)
	}
	if err != nil && !errors.Is(err, sdk.ErrFenced) { // opening again would fence the other writer in turn
		w.open = nil
	}
	return done, err
}

func (w *Writer) turn(ctx context.Context, replay *store.Replay) (done bool, err error) {
	snapshot, err := w.Links.Snapshot(ctx, w.graph, w.output.Joins())
	if err != nil {
		return false, err
	}
	defer snapshot.Close()
	for refused := map[string]map[store.Seq]error{}; ; {
		c := w.newCommit(snapshot, refused)
		w.progress.begin(replay)
		if replay == nil {
			err = c.live(ctx)
		} else {
			err = c.replay(ctx, replay)
		}
		if err == nil && c.changed {
			if err = c.finish(); err == nil && w.Landed != nil {
				w.Landed(time.Since(c.began))
			}
		}
		if err == nil {
			return !c.full && !c.more, nil
		}
		c.abandon()
		if refusal, is := errors.AsType[*sdk.RefusedError](err); !is || !c.blame(refusal) {
			return false, err
		}
	}
}

func (w *Writer) apply(intent *store.Intent) error {
	if err := w.Store.Apply(intent); err != nil {
		return err
	}
	w.state = &intent.Table
	w.progress.land(intent)
	w.Reached(Applied)
	return nil
}

// openTable opens the table, and settles what the store believes of it with what the
// destination says. The mode tells the destination what a key is.
func (w *Writer) openTable(ctx context.Context, keyed column.Mode) error {
	snapshot, name, table := w.Store.Snapshot(), TableName(w.output), Table(w.output)
	defer snapshot.Close()
	binding, err := snapshot.Binding(name)
	if err != nil {
		return err
	}
	table.Rebuild = binding.Rebuild
	destination, err := w.destination()
	if err != nil {
		return err
	}
	asked := table
	asked.Mode = keyed
	open, found, err := destination.Open(ctx, asked)
	if err != nil {
		return Named(w.output, err)
	}
	w.Reached(Opened)
	state, err := snapshot.Table(found.ID)
	if err != nil {
		return err
	}
	intent, err := snapshot.Intent(found.ID)
	if err != nil {
		return err
	}
	bound := state != nil && binding.ID == found.ID
	if state == nil {
		state = &store.Table{ID: found.ID, Mode: table.Mode, Shared: found.HadRows}
	}
	lastOf := func(t *store.Table) sdk.Commit { return sdk.Commit{Store: t.Store, Number: t.Commit} }
	switch {
	case lastOf(state) == found.Last: // an intent, if there is one, did not land
	case intent != nil && lastOf(&intent.Table) == found.Last:
		if err := w.apply(intent); err != nil {
			return err
		}
		state = w.state
	case found.Last.Store == w.Store.ID:
		return fmt.Errorf("the table %s is at this store's commit %d, but the store knows of %d: the data folder or the table is a copy from another time. "+
			"Go back to the original, or refill the table with `reprise deploy --rebuild %s`", table.Name, found.Last.Number, state.Commit, w.output.Name)
	default: // another store has written, so this one's rows may have been replaced
		state.Store, state.Commit, state.Shared, bound = found.Last.Store, found.Last.Number, true, false
		if table.Mode != column.Append {
			state.Feeds = nil
		}
	}
	if state.Mode != table.Mode {
		if len(state.Feeds) > 0 {
			return errors.New(ModeChange(w.output, state))
		}
		state.Mode, bound = table.Mode, false
	}
	if stranded := Stranded(w.output, state); stranded != nil { // a deploy cannot know a table that has another name
		return errors.New(strings.Join(stranded, " "))
	}
	if !bound {
		err = w.Store.Bind(name, state)
	}
	w.open, w.state = open, state
	w.refreshing, w.replaying, w.erring = memo{}, memo{}, map[string]bool{}
	return err
}

// Stranded explains, for each source that has rows in a table but does not feed the
// output, why the output cannot have that table.
func Stranded(o *mapping.Output, table *store.Table) (reasons []string) {
	for _, source := range slices.Sorted(maps.Keys(table.Feeds)) {
		if table.Feeds[source].Cursor > 0 && !slices.ContainsFunc(o.Feeds, func(f *mapping.Feed) bool { return f.Source.Name == source }) {
			reasons = append(reasons, fmt.Sprintf("The table %s has rows from the source %s, which no longer feeds it. "+
				"Write to another table, or empty and refill this one with `reprise deploy --rebuild %s`.", o.Table, source, o.Name))
		}
	}
	return reasons
}

// ModeChange explains why a table that has rows cannot take the output's mode.
func ModeChange(o *mapping.Output, table *store.Table) string {
	return fmt.Sprintf("The table %s was filled in %s mode, and its rows would be wrong in %s mode. Write to another table, "+
		"or empty and refill this one with `reprise deploy --rebuild %s`.", o.Table, table.Mode, o.Mode, o.Name)
}
