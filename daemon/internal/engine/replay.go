package engine

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/store"
)

// FindRecord returns the unique ID of the record that a unique ID or a scid names, and
// its entry in the index, which is zero if there is none.
func FindRecord(s *store.Snapshot, source, written string) (string, store.Head, error) {
	trimmed := strings.TrimSpace(written)
	for _, id := range []string{written, trimmed, strings.TrimPrefix(trimmed, source+"-")} {
		if id == "" || len(id) > 2048 {
			continue
		}
		if head, err := s.Head(source, id); err != nil || head.Versions > 0 {
			return id, head, err
		}
	}
	return trimmed, store.Head{}, nil
}

// StartReplay starts a replay into one output, or into all that read the source. If the
// same one is running already, as after a crash, it returns that one.
func (d *Deployment) StartReplay(selection store.Selection, output, by string) (*store.Replay, error) {
	r := &store.Replay{Selection: selection, State: store.Running, StartedBy: by, StartedAt: time.Now().UTC()}
	if err := d.resolve(r, output); err != nil {
		return nil, err
	}
	err := d.changeReplays(func(s *store.Snapshot) error {
		running, err := s.RunningReplays()
		for _, other := range running {
			if reflect.DeepEqual(other.Selection, r.Selection) && slices.Equal(other.Outputs, r.Outputs) {
				r = other
				return nil
			}
		}
		if err != nil {
			return err
		}
		return d.Store.SaveReplay(r)
	})
	if err != nil {
		return nil, err
	}
	for _, name := range r.Outputs {
		d.outputs[name].ask(true)
	}
	return r, nil
}

// resolve checks a replay's selection, and gives it its outputs and its unique IDs.
func (d *Deployment) resolve(r *store.Replay, only string) error {
	s := &r.Selection
	if _, err := d.Source(s.Source); err != nil {
		return err
	}
	for _, o := range d.sources[s.Source].readers {
		if only == "" || o.Name == only {
			r.Outputs = append(r.Outputs, o.Name)
		}
	}
	if _, err := FindOutput(d.Graph, only); err != nil && only != "" {
		return err
	}
	switch {
	case r.Outputs == nil && only != "":
		return BadRequest(fmt.Sprintf("the output %s does not read the source %s", only, s.Source))
	case r.Outputs == nil:
		return BadRequest(fmt.Sprintf("no output reads the source %s, so there is nothing to replay into", s.Source))
	case !s.After.IsZero() && !s.Before.IsZero() && !s.After.Before(s.Before):
		return BadRequest("the time window is empty: after must be earlier than before")
	case s.IDs == nil:
		return nil
	}
	snapshot := d.Store.Snapshot()
	defer snapshot.Close()
	var ids, unknown []string
	for _, written := range s.IDs {
		id, head, err := FindRecord(snapshot, s.Source, written)
		switch {
		case err != nil:
			return err
		case head.Versions > 0:
			ids = append(ids, id)
		case id != "":
			unknown = append(unknown, id)
		}
	}
	if s.IDs = ids; len(unknown) > 0 {
		return BadRequest(fmt.Sprintf("the source %s has no record with %d of the IDs: %s", s.Source, len(unknown), strings.Join(unknown[:min(len(unknown), 10)], ", ")))
	}
	if len(ids) == 0 {
		return BadRequest("the list of IDs is empty; name some, or leave it out to replay every record")
	}
	return nil
}

func (d *Deployment) runningReplays() ([]*store.Replay, error) {
	snapshot := d.Store.Snapshot()
	defer snapshot.Close()
	return snapshot.RunningReplays()
}

func (d *Deployment) changeReplays(change func(*store.Snapshot) error) error {
	d.engine.replays.Lock()
	defer d.engine.replays.Unlock()
	defer d.engine.changes.raise()
	snapshot := d.Store.Snapshot()
	defer snapshot.Close()
	return change(snapshot)
}

// endReplay gives a running replay the state that judge says, unless that is Running.
func (d *Deployment) endReplay(id uint64, judge func(*store.Snapshot, *store.Replay) error) error {
	return d.changeReplays(func(s *store.Snapshot) error {
		r, err := s.Replay(id)
		if err != nil || r == nil || r.State != store.Running {
			return err
		}
		if err := judge(s, r); err != nil || r.State == store.Running {
			return err
		}
		if r.EndedAt = time.Now().UTC(); d.engine.Serving() {
			slog.Info("a replay has ended", "replay", id, "source", r.Selection.Source, "state", r.State)
		}
		return d.Store.SaveReplay(r)
	})
}

// CancelReplay stops a replay after the commits that are under way.
func (d *Deployment) CancelReplay(id uint64) error {
	return d.endReplay(id, func(_ *store.Snapshot, r *store.Replay) error {
		r.State = store.Cancelled
		return nil
	})
}

// failReplay takes an output out of a replay. The others go on, and it ends as failed.
func (d *Deployment) failReplay(id uint64, output string, cause error) error {
	err := d.changeReplays(func(s *store.Snapshot) error {
		r, err := s.Replay(id)
		if err != nil {
			return err
		}
		r.Failed = append(r.Failed, output)
		r.Failure = strings.TrimSpace(fmt.Sprintf("%s\noutput %s: %v", r.Failure, output, cause))
		return d.Store.SaveReplay(r)
	})
	if err != nil {
		return err
	}
	return d.settleReplay(id)
}

// settleReplay ends a replay whose outputs have all finished, failed or been removed.
func (d *Deployment) settleReplay(id uint64) error {
	return d.endReplay(id, func(s *store.Snapshot, r *store.Replay) error {
		for _, name := range r.Outputs {
			if d.outputs[name] == nil || slices.Contains(r.Failed, name) {
				continue
			}
			if task, err := s.Task(id, name); err != nil || task == nil || !task.Done() {
				return err
			}
		}
		if r.State = store.Done; r.Failed != nil {
			r.State = store.Failed
		}
		return nil
	})
}

// A ReplayStatus is a replay as it stands.
type ReplayStatus struct {
	*store.Replay
	Counts      map[string]store.Counts
	Done, Total int64
	// Waiting is why an output that has work left cannot do it.
	Waiting error
	// Stuck says that a command should wait no longer.
	Stuck bool
}

// Replay returns a replay as it stands.
func (d *Deployment) Replay(id uint64) (*ReplayStatus, error) {
	snapshot := d.Store.Snapshot()
	defer snapshot.Close()
	r, err := snapshot.Replay(id)
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, NotFound(fmt.Sprintf("there is no replay %d", id))
	}
	status, working := &ReplayStatus{Replay: r, Counts: map[string]store.Counts{}}, 0
	for _, name := range r.Outputs {
		task, err := snapshot.Task(id, name)
		if err != nil {
			return nil, err
		}
		finished := task != nil && task.Done()
		if task == nil {
			task = new(store.Task)
		}
		if o := d.outputs[name]; o != nil && r.State == store.Running && !finished && !slices.Contains(r.Failed, name) {
			if under := o.writer.Underway(id); under.Done+under.Left > 0 {
				task.Counts, task.Covered, task.Left = task.Counts.Plus(under.Counts), task.Covered+under.Done, under.Left
			}
			_, trouble := o.state()
			if trouble.err != nil {
				status.Waiting = fmt.Errorf("output %s: %w", name, trouble.err)
			}
			if !trouble.hopeless(patience) {
				working++
			}
		}
		status.Counts[name], status.Done, status.Total = task.Counts, status.Done+task.Covered, status.Total+task.Covered+task.Left
	}
	status.Stuck = status.Waiting != nil && working == 0
	return status, nil
}

// WatchReplay reports on a replay until it ends, or until report returns false. It
// outlasts deploys.
func (e *Engine) WatchReplay(ctx context.Context, id uint64, report func(*ReplayStatus) bool) error {
	for ctx.Err() == nil {
		changed := e.changes.wait()
		d, err := e.Deployment(ctx)
		if err != nil {
			return err
		}
		status, err := d.Replay(id)
		if err != nil || !report(status) || status.State != store.Running {
			return err
		}
		for _, name := range status.Outputs {
			if o := d.outputs[name]; o != nil { // without a daemon, nothing else has set it going
				o.begin()
			}
		}
		sleep(ctx, time.Now().Add(ReportEvery), changed, nil)
	}
	return ctx.Err()
}
