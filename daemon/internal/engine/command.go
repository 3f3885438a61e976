package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/deliver"
	"github.com/reprise-data/reprise/daemon/internal/ingest"
	"github.com/reprise-data/reprise/daemon/internal/store"
)

// ReportEvery is how often long work says how far it is.
const ReportEvery = 100 * time.Millisecond

// A Report is what one command has done so far.
type Report struct {
	Sources    map[string]store.Intake
	Outputs    map[string]store.Counts
	LinkErrors int64
	Failures   []string
	Notes      []string

	Phase       string // empty at the end
	Done, Total int64
	Waiting     error
}

// A command gathers the counts of work that someone waits for.
type command struct {
	*Deployment
	report     func(*Report)
	intakes    map[string]*ingest.Intake
	before     map[*output]deliver.Progress // of the outputs whose live work counts
	linkErrors int64
	confirmed  []string // sources whose deletes are confirmed

	mutex    sync.Mutex
	replays  map[uint64]*ReplayStatus
	failures []string
}

func (d *Deployment) newCommand(report func(*Report)) *command {
	return &command{
		Deployment: d, report: report, intakes: map[string]*ingest.Intake{}, before: map[*output]deliver.Progress{},
		linkErrors: d.engine.links.Errored.Load(), replays: map[uint64]*ReplayStatus{},
	}
}

// Run reads every source once, and then delivers everything pending. What fails is in
// the report, and stops nothing else. The confirmed snapshots hold no deletion back.
func (d *Deployment) Run(ctx context.Context, confirmed []string, report func(*Report)) (*Report, error) {
	for _, name := range confirmed {
		if source, err := d.Source(name); err != nil {
			return nil, err
		} else if !source.Snapshot {
			return nil, BadRequest(fmt.Sprintf("the source %s does not have snapshot = true, so it has no deletes to confirm", name))
		}
	}
	c, outputs := d.newCommand(report), slices.Collect(maps.Values(d.outputs))
	c.confirmed = confirmed
	c.count(outputs)
	c.read(ctx, slices.Collect(maps.Values(d.sources)), readOnce)
	// Without a daemon, nobody else would finish a replay that a crash has interrupted.
	var replays []uint64
	if !d.engine.Serving() {
		running, err := d.runningReplays()
		if err != nil {
			return nil, err
		}
		for _, r := range running {
			replays = append(replays, r.ID)
		}
	}
	if c.deliver(ctx, "Delivering", outputs, replays); !d.engine.Serving() {
		if err := d.finishForgetting(ctx, func(*Report) {}); err != nil {
			c.fail("forgetting, which was interrupted earlier: %v", err)
		}
	}
	return c.current(""), ctx.Err()
}

// RunReplay replays, and waits. If ctx ends first, the replay is cancelled.
func (d *Deployment) RunReplay(ctx context.Context, selection store.Selection, only, by string, report func(*Report)) (*Report, error) {
	c, probe := d.newCommand(report), &store.Replay{Selection: selection}
	if err := d.resolve(probe, only); err != nil {
		return nil, err
	}
	// Without a daemon, what is pending for these outputs is this command's work too.
	var outputs []*output
	if !d.engine.Serving() {
		for _, name := range probe.Outputs {
			outputs = append(outputs, d.outputs[name])
		}
		c.count(outputs)
		c.read(ctx, []*source{d.sources[selection.Source]}, adoptOnly)
	}
	r, err := d.StartReplay(selection, only, by)
	if err != nil {
		return nil, err
	}
	if c.deliver(ctx, "Replaying", outputs, []uint64{r.ID}); ctx.Err() != nil {
		if d.engine.draining.Load() { // it was the daemon that hung up, so the replay goes on at its next start
			return nil, ctx.Err()
		}
		return nil, errors.Join(ctx.Err(), d.CancelReplay(r.ID))
	}
	result := c.current("")
	maps.DeleteFunc(result.Sources, func(_ string, counts store.Intake) bool { return counts.Read == 0 })
	return result, nil
}

func (c *command) count(outputs []*output) {
	for _, o := range outputs {
		c.before[o] = o.writer.Live()
	}
}

func (c *command) read(ctx context.Context, sources []*source, kind readKind) {
	for _, s := range sources {
		c.intakes[s.Name] = s.newIntake()
		c.intakes[s.Name].DeletesConfirmed = slices.Contains(c.confirmed, s.Name)
	}
	var work sync.WaitGroup
	for _, s := range sources {
		work.Go(func() {
			if run := s.run(ctx, c.intakes[s.Name], kind); run.Error != "" {
				c.fail("source %s: %s", s.Name, run.Error)
			}
		})
	}
	c.await("Reading", &work)
}

func (c *command) deliver(ctx context.Context, phase string, outputs []*output, replays []uint64) {
	var work sync.WaitGroup
	for _, o := range outputs {
		work.Go(func() {
			if err := o.catchUp(ctx, patience); err != nil {
				c.fail("output %s: %v", o.Name, err)
			}
		})
	}
	for _, id := range replays {
		work.Go(func() {
			err := c.engine.WatchReplay(ctx, id, func(status *ReplayStatus) bool {
				c.mutex.Lock()
				defer c.mutex.Unlock()
				c.replays[id] = status
				return !status.Stuck
			})
			if err != nil {
				c.fail("replay %d: %v", id, err)
			}
		})
	}
	c.await(phase, &work)
}

func (c *command) fail(format string, args ...any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.failures = append(c.failures, fmt.Sprintf(format, args...))
}

func (c *command) await(phase string, work *sync.WaitGroup) {
	done, ticker := make(chan struct{}), time.NewTicker(ReportEvery)
	defer ticker.Stop()
	go func() {
		work.Wait()
		close(done)
	}()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
			c.report(c.current(phase))
		}
	}
}

func (c *command) current(phase string) *Report {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	r := &Report{
		Sources: map[string]store.Intake{}, Outputs: map[string]store.Counts{}, Phase: phase,
		LinkErrors: c.engine.links.Errored.Load() - c.linkErrors, Failures: slices.Clone(c.failures),
	}
	for name, intake := range c.intakes {
		progress := intake.Progress()
		for _, note := range progress.Notes {
			r.Notes = append(r.Notes, "source "+name+": "+note)
		}
		if r.Sources[name] = progress.Intake; phase == "Reading" {
			r.Done, r.Total = r.Done+progress.Done, r.Total+progress.Total
		}
	}
	for o, before := range c.before {
		now := o.writer.Live()
		r.Outputs[o.Name], r.Done, r.Total = now.Counts.Minus(before.Counts), r.Done+now.Done-before.Done, r.Total+now.Done-before.Done+now.Left
		if _, trouble := o.state(); trouble.err != nil {
			r.Waiting = fmt.Errorf("output %s: %w", o.Name, trouble.err)
		}
	}
	for _, status := range c.replays {
		r.addReplay(status)
	}
	slices.Sort(r.Notes)
	slices.Sort(r.Failures)
	r.Failures = slices.Compact(r.Failures)
	return r
}

func (r *Report) addReplay(status *ReplayStatus) {
	for name, counts := range status.Counts {
		r.Outputs[name] = r.Outputs[name].Plus(counts)
	}
	if r.Done, r.Total = r.Done+status.Done, r.Total+status.Total; status.Waiting != nil {
		r.Waiting = status.Waiting
	}
	switch {
	case status.Failure != "":
		r.Failures = append(r.Failures, status.Failure)
	case status.State == store.Cancelled:
		r.Failures = append(r.Failures, fmt.Sprintf("replay %d was cancelled", status.ID))
	case status.Stuck:
		r.Failures = append(r.Failures, status.Waiting.Error())
		r.Notes = append(r.Notes, fmt.Sprintf("Replay %d goes on when its destination is back: under the daemon, or at the next run or replay.", status.ID))
	}
}

// Finish waits until some outputs have caught up, and some replays have ended.
func (d *Deployment) Finish(ctx context.Context, names []string, replays []uint64, report func(*Report)) (*Report, error) {
	c := d.newCommand(report)
	var outputs []*output
	for _, name := range names {
		if _, err := FindOutput(d.Graph, name); err != nil {
			return nil, err
		}
		outputs = append(outputs, d.outputs[name])
	}
	c.count(outputs)
	c.deliver(ctx, "Delivering", outputs, replays)
	return c.current(""), ctx.Err()
}
