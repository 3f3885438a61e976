package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/deliver"
	"github.com/reprise-data/reprise/daemon/internal/link"
	"github.com/reprise-data/reprise/daemon/internal/store"
)

// phase reports the progress of work on the whole store, now and then.
func phase(name string, report func(*Report)) store.Progress {
	last := time.Now()
	return func(done, total int64) {
		if time.Since(last) >= ReportEvery {
			last = time.Now()
			report(&Report{Phase: name, Done: done, Total: total})
		}
	}
}

// Verify reads the whole store. It needs no revision, since that may be what is damaged.
func (e *Engine) Verify(ctx context.Context, report func(*Report)) (*store.Verdict, error) {
	s, err := e.ExistingStore()
	if err != nil {
		return nil, err
	}
	return s.Verify(ctx, phase("Verifying", report))
}

// ExistingStore returns the store, and creates none.
func (e *Engine) ExistingStore() (*store.Store, error) {
	if !store.Exists(e.Data) {
		return nil, NotFound(fmt.Sprintf("there is no store in %s; name it with -c or --data", e.Data))
	}
	return e.Store()
}

// Tidied is what housekeeping has done.
type Tidied struct{ Expired, Merged int64 }

// Compact tidies the store, and then copies it afresh, which gives back all dead space.
func (d *Deployment) Compact(ctx context.Context, newKeyFile string, report func(*Report)) (t Tidied, err error) {
	d.engine.caring.Lock()
	defer d.engine.caring.Unlock()
	report(&Report{Phase: "Tidying"})
	if t, err = d.tidyStore(ctx); err != nil && !errors.Is(err, store.ErrFull) {
		return t, err
	}
	return t, d.Store.Rewrite(ctx, newKeyFile, phase("Rewriting", report))
}

// keepHouse finishes forgetting, applies retention and gives back space, for as long as
// the daemon serves. It never makes writes wait, and rests for far longer than it works.
func (d *Deployment) keepHouse() {
	const first, often = 5 * time.Second, 10 * time.Minute
	for next := time.Now().Add(first); ; {
		if sleep(d.ctx, next, nil, nil); d.ctx.Err() != nil {
			return
		}
		began := time.Now()
		tidied, err := d.tidyWhenFree()
		switch next = time.Now().Add(max(often, 200*time.Since(began))); {
		case d.ctx.Err() != nil:
		case err != nil:
			next = time.Now().Add(time.Minute)
			slog.Error("housekeeping failed, and will be tried again", "error", err)
		case tidied != Tidied{}:
			slog.Info("housekeeping", "expired", tidied.Expired, "blocks_merged", tidied.Merged)
		}
	}
}

func (d *Deployment) tidyWhenFree() (Tidied, error) {
	// A deploy waits for this goroutine, and must not wait for another's work with it.
	if !d.engine.caring.TryLock() {
		return Tidied{}, nil
	}
	defer d.engine.caring.Unlock()
	forgetting := d.forgetPending(d.ctx, func(*Report) {})
	tidied, err := d.tidyStore(d.ctx)
	return tidied, errors.Join(forgetting, err, d.Store.Reclaim(d.ctx))
}

func (d *Deployment) tidyStore(ctx context.Context) (t Tidied, err error) {
	for _, source := range d.Graph.Pipeline.Sources {
		if source.Retention != (config.Retention{}) {
			expired, err := d.expire(ctx, source)
			if t.Expired += expired; err != nil {
				return t, err
			}
		}
	}
	snapshot := d.Store.Snapshot()
	sources, err := snapshot.Sources()
	snapshot.Close()
	for i := 0; i < len(sources) && err == nil; i++ {
		var merged int64
		merged, err = d.Store.Repack(ctx, sources[i])
		t.Merged += merged
	}
	return t, err
}

// expire erases the earlier versions that a source's retention no longer wants.
func (d *Deployment) expire(ctx context.Context, source *config.Source) (int64, error) {
	snapshot := d.Store.Snapshot()
	defer snapshot.Close()
	delivered, errored, err := d.delivered(snapshot, source.Name)
	if err != nil {
		return 0, err
	}
	limit, oldest := source.Retention, time.Now().Add(-source.Retention.MaxAge).UnixMicro()
	expired, err := store.Gather(ctx, snapshot, source.Name, store.Range(0, delivered), func(r *store.Reader) func(*store.Version, *store.Seqs) error {
		return func(v *store.Version, found *store.Seqs) error {
			if !v.Superseded || v.Erased || errored.Contains(v.Seq) {
				return nil
			}
			head, err := r.Head(source.Name, v.ID)
			tooOld, tooMany := limit.MaxAge > 0 && v.CollectedAt < oldest, limit.MaxVersions > 0 && v.Number <= head.Versions-limit.MaxVersions
			// Until the version that replaced it has gone through, joins need its keys.
			if err == nil && (tooOld || tooMany) && head.Latest <= delivered {
				found.Add(v.Seq)
			}
			return err
		}
	})
	if err != nil || expired.IsEmpty() {
		return 0, err
	}
	if err := d.Store.SetExpired(source.Name, delivered); err != nil {
		return 0, err
	}
	return int64(expired.GetCardinality()), d.Store.Erase(ctx, source.Name, expired)
}

// delivered returns the position in a source's log that every table and link has passed,
// and the versions before it that are errored somewhere, and so not delivered after all.
func (d *Deployment) delivered(s *store.Snapshot, source string) (until store.Seq, errored *store.Seqs, _ error) {
	state, errSource := s.Source(source)
	indexed, errLinks := s.LinkCursors()
	replays, errReplays := s.RunningReplays()
	if err := errors.Join(errSource, errLinks, errReplays); err != nil || len(replays) > 0 {
		return 0, store.Range(0, 0), err
	}
	until, errored = state.Head, store.Range(0, 0)
	sides, _ := link.Sides(d.Graph.AllJoins())
	for _, side := range sides {
		if side.Source().Name == source {
			until = min(until, indexed[side.ID])
		}
	}
	for _, o := range d.sources[source].readers {
		table, err := s.BoundTable(deliver.TableName(o.Output))
		if err != nil || table == nil {
			return 0, errored, err
		}
		for _, feed := range o.Feeds {
			passed := table.Feeds[feed.Source.Name]
			if feed.Source.Name == source {
				until = min(until, passed.Cursor)
			}
			for _, join := range feed.Joins {
				if cursor, followed := passed.Joins[join.ID()]; followed && join.Source().Name == source {
					until = min(until, cursor)
				}
			}
		}
		listed, err := s.Errored(table.ID, source)
		if errored.Or(listed); err != nil {
			return 0, errored, err
		}
	}
	return until, errored, nil
}
