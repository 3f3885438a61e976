package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/reprise-data/reprise/daemon/internal/deliver"
	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/sdk"
)

const (
	// patience is how long a command waits for a destination that is down.
	patience = 40 * time.Second
	// maxDeaths is how often a command starts a plugin again that keeps dying.
	maxDeaths = 3
	// commandTurn bounds the work that a crash costs when nobody waits for fresh rows.
	commandTurn = 10 * time.Second
	// defaultCommitEvery is for destinations whose commits cost no money.
	defaultCommitEvery = 400 * time.Millisecond
	// rest lets others at a file, such as DuckDB's, between the turns of a long backlog.
	rest = 40 * time.Millisecond
)

// An output takes its writer's turns, in a goroutine that starts when first asked for.
type output struct {
	*mapping.Output
	d      *Deployment
	writer *deliver.Writer
	begin  func()
	// wake says that there may be work. hurry also cuts short any pause.
	wake, hurry chan struct{}

	mutex sync.Mutex
	// A live turn that finds nothing left answers all that was asked before it began.
	asked, urgent, answered int64
	trouble                 trouble
}

// trouble is a run of failed turns.
type trouble struct {
	err    error
	asked  int64 // as of the last of them
	since  time.Time
	deaths int
}

// hopeless reports whether a command should stop waiting.
func (t trouble) hopeless(patience time.Duration) bool {
	return t.err != nil && (!passing(t.err) || t.deaths >= maxDeaths || time.Since(t.since) >= patience)
}

func passing(err error) bool {
	_, retryable := errors.AsType[*sdk.RetryableError](err)
	return retryable
}

func newBackOff(longest time.Duration) *backoff.ExponentialBackOff {
	b := backoff.NewExponentialBackOff()
	b.InitialInterval, b.MaxInterval, b.Multiplier = 100*time.Millisecond, longest, 2
	return b
}

func (d *Deployment) newOutput(def *mapping.Output) *output {
	e := d.engine
	options := deliver.Options{Store: e.store, Links: e.links, TurnTime: commandTurn, Reached: e.Reached}
	options.Landed = func(took time.Duration) { e.Observer.Committed(def.Name, took) }
	o := &output{
		Output: def, d: d, wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1),
		writer: deliver.NewWriter(options, d.Graph, def, d.Revision.Number, func() (*host.Destination, error) { return d.destination(def.Destination) }),
	}
	o.begin = sync.OnceFunc(func() { d.spawn(o.loop) })
	return o
}

// ask has the output deliver what is in the store by now. It returns the number of the request.
func (o *output) ask(urgent bool) int64 {
	defer o.begin()
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.asked++; urgent {
		o.urgent = o.asked
		nudge(o.hurry)
	}
	nudge(o.wake)
	return o.asked
}

// catchUp returns once all that is in the store by now has been delivered.
func (o *output) catchUp(ctx context.Context, patience time.Duration) error {
	for request := o.ask(true); ; {
		changed := o.d.engine.changes.wait()
		answered, trouble := o.state()
		switch {
		case answered >= request:
			return nil
		case trouble.asked >= request && trouble.hopeless(patience):
			return trouble.err
		case ctx.Err() != nil:
			return ctx.Err()
		case o.d.ctx.Err() != nil:
			return errReplaced
		}
		sleep(ctx, time.Time{}, changed, o.d.ctx.Done())
	}
}

func (o *output) state() (answered int64, t trouble) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.answered, o.trouble
}

// commitEvery returns the least time between two commits of live work.
func (o *output) commitEvery(ctx context.Context) time.Duration {
	if every := o.Destination.CommitEvery; every > 0 {
		return every
	}
	// If the plugin cannot be described, the first turn says why.
	if plugin, err := o.d.engine.Compiler.Host.Describe(ctx, o.Destination.Plugin.Pinned()); err == nil && plugin.Destination != nil {
		return max(plugin.Destination.Abilities.CommitEvery, defaultCommitEvery)
	}
	return defaultCommitEvery
}

func (o *output) loop() {
	ctx, serving, retries := o.d.ctx, o.d.engine.Serving(), newBackOff(5*time.Second)
	var every time.Duration
	if serving {
		every, retries.MaxInterval = o.commitEvery(ctx), 30*time.Second
		o.writer.TurnTime = every
	}
	for due := time.Now(); ctx.Err() == nil; {
		o.mutex.Lock()
		asked, answered, urgent := o.asked, o.answered, o.urgent > o.answered
		o.mutex.Unlock()

		// A replay goes first, so that it does not repeat what live work is about to deliver.
		busy, err := o.replayTurn(ctx)
		if began := time.Now(); err == nil && asked > answered && (urgent || !began.Before(due)) {
			var done bool
			if done, err = o.turn(ctx, nil); done {
				answered, due = asked, began.Add(every)
			}
			busy = busy || !done
		}
		if ctx.Err() != nil {
			return
		}
		o.record(asked, answered, err)

		switch {
		case err != nil && !passing(err):
			sleep(ctx, time.Now().Add(time.Minute), o.hurry, nil)
		case err != nil:
			sleep(ctx, time.Now().Add(retries.NextBackOff()), o.hurry, nil)
			continue
		case busy && serving:
			sleep(ctx, time.Now().Add(rest), nil, nil)
		case busy:
		case asked > answered:
			sleep(ctx, due, o.hurry, nil)
		default:
			sleep(ctx, time.Time{}, o.hurry, o.wake)
		}
		retries.Reset()
	}
}

func (o *output) turn(ctx context.Context, replay *store.Replay) (done bool, err error) {
	release, err := acquire(ctx, o.d.turnSlots[o.Destination])
	if err != nil {
		return false, err
	}
	defer release()
	return o.writer.Turn(ctx, replay)
}

func (o *output) record(asked, answered int64, err error) {
	o.mutex.Lock()
	before := o.trouble
	if o.answered, o.trouble = answered, (trouble{}); err != nil {
		o.trouble = trouble{revision.Locate(o.d.Revision.Files, o.Destination.Plugin, err), asked, before.since, before.deaths}
		o.d.engine.Observer.DeliveryFailed(o.Name)
		if before.err == nil {
			o.trouble.since = time.Now()
		}
		if errors.Is(err, host.ErrDied) {
			o.trouble.deaths++
		}
	}
	o.mutex.Unlock()
	o.d.engine.changes.raise()
	switch {
	case !o.d.engine.Serving():
	case err != nil && (before.err == nil || before.err.Error() != err.Error()):
		slog.Error("delivery failed, and will be tried again", "output", o.Name, "error", err)
	case err == nil && before.err != nil:
		slog.Info("delivery goes on", "output", o.Name)
	}
}

// replayTurn takes a turn at the oldest replay that this output has not finished.
func (o *output) replayTurn(ctx context.Context) (busy bool, err error) {
	replays, err := o.d.runningReplays()
	for _, r := range replays {
		if err != nil || !slices.Contains(r.Outputs, o.Name) || slices.Contains(r.Failed, o.Name) {
			continue
		}
		done, err := o.turn(ctx, r)
		switch {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case err != nil && !passing(err):
			return false, errors.Join(err, o.d.failReplay(r.ID, o.Name, err))
		case err != nil || !done:
			return true, err
		}
		if err := o.d.settleReplay(r.ID); err != nil {
			return false, err
		}
	}
	return false, err
}
