package kafka

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reprise-data/reprise/sdk"
)

const (
	commitEvery = 100 * time.Millisecond
	locateEvery = 2 * time.Second
	retryAfter  = 250 * time.Millisecond
	// fetchWait is how long a broker holds a fetch for which it has nothing.
	fetchWait   = 500 * time.Millisecond
	shownLosses = 5
)

// reader is one Read or Follow.
type reader struct {
	Settings
	cluster  cluster
	out      sdk.Collector
	messages *messages
	follow   bool

	at          checkpoint
	uncommitted bool
	// goals are the ends that the first survey found, and nil before it.
	goals       map[int32]int64
	done, total int64
	// failingSince is when requests began to fail, or zero.
	failingSince time.Time
}

// run rides out moved partitions and restarted brokers, by starting over from a survey.
// A cluster that cannot be surveyed even once is reported at once.
func (r *reader) run(ctx context.Context) error {
	for {
		err := r.pass(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := r.commit(); err != nil {
			return err
		}
		if err == nil && r.follow {
			continue
		}
		if r.failingSince.IsZero() {
			r.failingSince = time.Now()
		}
		if !passes(err) || r.goals == nil || time.Since(r.failingSince) > r.Timeout {
			return err
		}
		select {
		case <-time.After(retryAfter):
		case <-ctx.Done():
		}
	}
}

// pass reads until the goals are reached or, when following, the layout changes.
func (r *reader) pass(ctx context.Context) error {
	t, err := r.cluster.survey(ctx)
	if err != nil {
		return err
	}
	if err := r.resume(ctx, t); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var requests sync.WaitGroup
	defer requests.Wait()
	defer cancel()
	fetches, ended := make(chan []fetched), make(chan error, len(t.led)+1)
	for leader, partitions := range t.led {
		var cursors []cursor
		for _, p := range partitions {
			cursors = append(cursors, cursor{p, r.at.Positions[p].Next})
		}
		requests.Go(func() { ended <- r.fetchFrom(ctx, t.id, leader, cursors, fetches) })
	}
	var commits <-chan time.Time
	running, began, done := len(t.led), time.Now(), r.done
	if r.follow {
		commits, running = time.Tick(commitEvery), 1 // only the watch can end well
		requests.Go(func() { ended <- r.watch(ctx, t.layout) })
	}
	for running > 0 && err == nil {
		select {
		case fetch := <-fetches:
			err = r.take(fetch)
		case <-commits:
			err = r.commit()
		case err = <-ended:
			running--
		}
	}
	// A quiet topic shows that the trouble is over only by a pass that lasts.
	if r.done > done || r.follow && time.Since(began) > 2*r.Timeout {
		r.failingSince = time.Time{}
	}
	return err
}

// resume fits the checkpoint and the goals to the topic.
func (r *reader) resume(ctx context.Context, t topic) (err error) {
	var epochEnds map[int32]int64
	if !r.at.recreated(t) {
		if epochEnds, err = r.cluster.epochEnds(ctx, t.layout, r.at.Positions); err != nil {
			return err
		}
	}
	fitted, losses := r.at.fit(t, epochEnds, r.Start == "latest")
	if len(losses) > shownLosses {
		losses = append(losses[:shownLosses], fmt.Sprintf("and so in %d more partitions", len(losses)-shownLosses))
	}
	if len(losses) > 0 {
		loss := fmt.Sprintf("messages of the topic %q may have been lost: %s", r.Topic, strings.Join(losses, "; "))
		if r.OnLoss == "fail" {
			return fmt.Errorf(`%s. To go on with what the topic still has, set on_loss = "warn"`, loss)
		}
		sdk.Missed(ctx, "Some %s. Reading goes on with what the topic still has.", loss)
	}
	r.at, r.uncommitted = fitted, r.uncommitted || !r.at.equal(fitted)
	if r.goals == nil || len(losses) > 0 {
		r.goals, r.total = t.ends, r.done
		for p, end := range t.ends {
			r.total += end - r.at.Positions[p].Next
		}
	}
	return nil
}

func (r *reader) goal(partition int32) int64 {
	if r.follow {
		return math.MaxInt64
	}
	return r.goals[partition]
}

// fetchFrom fetches one broker's partitions up to their goals, one fetch ahead of take.
func (r *reader) fetchFrom(ctx context.Context, id [16]byte, leader int32, cursors []cursor, to chan<- []fetched) error {
	for healthy := time.Now(); time.Since(healthy) < r.Timeout; {
		cursors = slices.DeleteFunc(cursors, func(c cursor) bool { return c.next >= r.goal(c.partition) })
		if len(cursors) == 0 {
			return nil
		}
		fetch, err := r.cluster.fetch(ctx, id, leader, cursors, fetchWait)
		if err != nil {
			return err
		}
		var moved []cursor
		behind := !r.follow
		for _, f := range fetch {
			if i := slices.IndexFunc(cursors, func(c cursor) bool { return c.partition == f.partition && c.next < f.next }); i >= 0 {
				cursors, moved = slices.Delete(cursors, i, i+1), append(moved, f.cursor)
			}
			behind = behind || f.next < f.end
		}
		// A broker fills its answer in the order asked, so those that had a turn go last.
		if cursors = append(cursors, moved...); behind && len(moved) == 0 {
			continue
		}
		select {
		case to <- fetch:
			healthy = time.Now()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return errStalled
}

// watch returns when the topic has gained a partition, or changed in another way.
func (r *reader) watch(ctx context.Context, known layout) error {
	for {
		select {
		case <-time.After(locateEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
		if now, err := r.cluster.locate(ctx); err != nil || !now.equal(known) {
			return err
		}
	}
}

func (r *reader) take(fetch []fetched) error {
	encode := r.at.encode
	for _, f := range fetch {
		goal, from := r.goal(f.partition), r.at.Positions[f.partition].Next
		place := sdk.Place{Origin: fmt.Sprintf("%s partition %d", r.Topic, f.partition)}
		for _, record := range f.records {
			if record.Offset >= goal {
				break
			}
			if !record.Attrs.IsControl() {
				if err := r.messages.send(place, record); err != nil {
					return err
				}
			}
			r.at.Positions[f.partition] = position{record.Offset + 1, record.LeaderEpoch}
			if err := r.out.Mark(encode); err != nil {
				return err
			}
		}
		next := min(f.next, goal)
		if next > r.at.Positions[f.partition].Next {
			r.at.Positions[f.partition] = position{next, noEpoch}
		}
		if next > from {
			r.uncommitted, r.done = true, r.done+next-from
		}
	}
	r.out.Progress(r.done, max(r.done, r.total))
	return nil
}

func (r *reader) commit() error {
	if !r.uncommitted {
		return nil
	}
	r.uncommitted = false
	return r.out.Commit(r.at.encode())
}
