package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/ingest"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	"github.com/reprise-data/reprise/daemon/internal/store"
)

// A source reads through its plugin, one read at a time, and takes pushes.
type source struct {
	*config.Source
	d       *Deployment
	readers []*output     // whose rows its records go into
	reading chan struct{} // holds a token while it is read
	wake    chan struct{} // its schedule has to be looked at again
	// pusher is made once the store has adopted the source's rules.
	pusher func() (*ingest.Pusher, error)

	mutex     sync.Mutex
	intake    *ingest.Intake // of the read that is under way
	interrupt context.CancelFunc
	following bool
	next      time.Time
}

func (d *Deployment) newSource(def *config.Source) *source {
	s := &source{Source: def, d: d, reading: make(chan struct{}, 1), wake: make(chan struct{}, 1)}
	for _, o := range d.Graph.Outputs {
		if slices.ContainsFunc(o.Feeds, func(f *mapping.Feed) bool { return f.Reads(def.Name) }) {
			s.readers = append(s.readers, d.outputs[o.Name])
		}
	}
	s.pusher = sync.OnceValues(func() (*ingest.Pusher, error) {
		intake := s.newIntake()
		return ingest.NewPusher(intake), intake.Adopt(d.ctx)
	})
	return s
}

func (s *source) newIntake() *ingest.Intake {
	intake := ingest.New(s.d.Store, s.d.Graph, s.Source)
	intake.Stored = func(counts store.Intake) {
		s.d.engine.Observer.Collected(s.Name, counts)
		// A command delivers when all its sources are read, so each record goes once.
		if s.d.engine.Serving() && counts.Stored+counts.Deleted > 0 {
			for _, o := range s.readers {
				o.ask(false)
			}
		}
	}
	return intake
}

// Push stores records in a source, and returns once they are durable.
func (e *Engine) Push(ctx context.Context, name string, records []byte) (store.Intake, error) {
	if _, err := e.Deployment(ctx); err != nil {
		return store.Intake{}, err
	}
	e.switching.RLock()
	defer e.switching.RUnlock()
	d := e.current
	if d.ctx.Err() != nil {
		return store.Intake{}, errReplaced
	}
	if _, err := d.Source(name); err != nil {
		return store.Intake{}, err
	}
	s := d.sources[name]
	if s.Plugin != nil {
		return store.Intake{}, BadRequest(fmt.Sprintf("the source %s is read by the plugin %s; only a source without a plugin takes pushes", name, s.Plugin.Name))
	}
	pusher, err := s.pusher()
	if err != nil {
		return store.Intake{}, err
	}
	counts, err := pusher.Push(records)
	if errors.Is(err, ingest.ErrBadBody) {
		err = BadRequest(err.Error())
	}
	return counts, err
}

// A readKind says how much of a source is read.
type readKind int

const (
	adoptOnly readKind = iota // nothing but what changed rules may now take in
	readOnce
	readOn // for as long as the plugin can follow the source
)

// run reads the source, after any read that is under way. Progress comes from intake.
func (s *source) run(ctx context.Context, intake *ingest.Intake, kind readKind) *store.Run {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.d.sourcesCtx, cancel)()
	run, ended := &store.Run{StartedAt: time.Now().UTC()}, make(chan error, 1)
	if !s.d.spawn(func() { ended <- s.runAlone(ctx, cancel, intake, kind, run) }) {
		ended <- errReplaced
	}
	if err := <-ended; err != nil && run.Error == "" {
		run.Error = err.Error()
	}
	return run
}

func (s *source) runAlone(ctx context.Context, cancel context.CancelFunc, intake *ingest.Intake, kind readKind, run *store.Run) error {
	s.mutex.Lock()
	if s.following { // it would never end, and it starts again afterwards
		s.interrupt()
	}
	s.mutex.Unlock()
	release, err := acquire(ctx, s.reading)
	if err != nil {
		return err
	}
	defer release()
	if kind != readOn {
		if release, err = acquire(ctx, s.d.readSlots); err != nil {
			return err
		}
		defer release()
	}
	s.setReading(intake, cancel, kind == readOn)
	defer s.setReading(nil, nil, false)

	run.StartedAt = time.Now().UTC()
	err = s.read(ctx, intake, kind)
	progress := intake.Progress()
	run.EndedAt, run.Counts, run.Notes = time.Now().UTC(), progress.Intake, progress.Notes
	if run.Interrupted = ctx.Err() != nil && err != nil; run.Interrupted {
		if run.Notes = append(run.Notes, "The read was interrupted."); kind == readOn {
			err = nil
		} else if s.Snapshot {
			err = errors.New("the read was interrupted; the next one starts over")
		} else {
			err = errors.New("the read was interrupted; the next one goes on from where it was")
		}
	}
	if err != nil {
		run.Error = err.Error()
	}
	if err != nil && !run.Interrupted {
		s.d.engine.Observer.ReadFailed(s.Name)
	}
	if kind == adoptOnly && run.Counts.Read == 0 {
		return err
	}
	// A run that found nothing writes nothing, unless it is the end of a failure.
	before := s.d.LastRun(s.Name)
	s.d.engine.lastRuns.Store(s.Name, run)
	idle := store.Intake{}
	if s.Snapshot { // it may have read everything to find that out
		idle.Read, idle.Unchanged = run.Counts.Unchanged, run.Counts.Unchanged
	}
	if run.Counts != idle || run.Error != "" || before != nil && before.Error != "" {
		return cmp.Or(err, s.d.Store.SaveRun(s.Name, run))
	}
	return nil
}

func (s *source) setReading(intake *ingest.Intake, interrupt context.CancelFunc, following bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.intake, s.interrupt, s.following = intake, interrupt, following
}

func (s *source) read(ctx context.Context, intake *ingest.Intake, kind readKind) error {
	if err := intake.Adopt(ctx); err != nil || kind == adoptOnly || s.Plugin == nil {
		return err
	}
	compiler := &s.d.engine.Compiler
	settings, err := compiler.Settings(s.d.Revision.Files, s.Plugin)
	if err != nil {
		return err
	}
	for attempt, retries := 1, newBackOff(time.Second); ; attempt++ {
		err := intake.Read(ctx, compiler.Host.Source(s.Plugin.Pinned(), settings), kind == readOn)
		if !passing(err) || attempt == maxDeaths || ctx.Err() != nil {
			return revision.Locate(s.d.Revision.Files, s.Plugin, err)
		}
		sleep(ctx, time.Now().Add(retries.NextBackOff()), nil, nil)
	}
}

// RunSource reads one source now.
func (d *Deployment) RunSource(ctx context.Context, name string) (*store.Run, error) {
	s, err := d.readSource(name)
	if err != nil {
		return nil, err
	}
	return s.run(ctx, s.newIntake(), readOnce), nil
}

// readSource returns a source that has a plugin.
func (d *Deployment) readSource(name string) (*source, error) {
	def, err := d.Source(name)
	if err == nil && def.Plugin == nil {
		err = BadRequest(fmt.Sprintf("the source %s has no plugin, so there is nothing to read: its records are pushed", name))
	}
	return d.sources[name], err
}

// LastRun returns a source's last run, or nil.
func (d *Deployment) LastRun(name string) (last *store.Run) {
	if run, found := d.engine.lastRuns.Load(name); found {
		return run.(*store.Run)
	}
	snapshot := d.Store.Snapshot()
	defer snapshot.Close()
	if err := snapshot.Runs(name, 0, func(_ uint64, run *store.Run) error { last = run; return store.ErrStop }); err != nil {
		slog.Error("the last run cannot be read", "source", name, "error", err)
	}
	return last
}

// Checkpoint returns where a source's next read starts.
func (d *Deployment) Checkpoint(name string) ([]byte, error) {
	s, err := d.readSource(name)
	if err != nil {
		return nil, err
	}
	snapshot := d.Store.Snapshot()
	defer snapshot.Close()
	return snapshot.Checkpoint(name, s.Plugin.Name)
}

// ResetCheckpoint makes a source's next read start from the beginning.
func (d *Deployment) ResetCheckpoint(ctx context.Context, name string) error {
	s, err := d.readSource(name)
	if err != nil {
		return err
	}
	s.stopReading()
	release, err := acquire(ctx, s.reading)
	if err != nil {
		return err
	}
	defer release()
	return d.Store.Append(name, func(a *store.Appender) error { return a.SetCheckpoint(s.Plugin.Name, nil) })
}

func (s *source) stopReading() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.interrupt != nil {
		s.interrupt()
	}
}
