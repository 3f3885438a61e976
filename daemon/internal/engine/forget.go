package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/deliver"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// Forget erases records from the store and from the tables that it can reach, and keeps
// their IDs from returning. If it fails or is interrupted, the job goes on later by itself.
func (d *Deployment) Forget(ctx context.Context, source string, written []string, report func(*Report)) (forgotten int, err error) {
	d.engine.caring.Lock()
	defer d.engine.caring.Unlock()
	if err := d.forgetPending(ctx, report); err != nil {
		return 0, fmt.Errorf("an earlier forget has to end first: %w", err)
	}
	ids, err := d.knownIDs(source, written)
	if err == nil {
		err = d.Store.SaveForgetting(&store.Forgetting{Source: source, IDs: ids, Stage: store.Deleting})
	}
	if err != nil {
		return 0, err
	}
	if err := d.forgetPending(ctx, report); err != nil {
		return 0, fmt.Errorf("%w\nThe records are not erased yet. That goes on under the daemon, or at the next run or forget", err)
	}
	return len(ids), nil
}

// knownIDs refuses an ID that the source has never had, since a slip would leave the
// record that was meant.
func (d *Deployment) knownIDs(source string, written []string) (ids []string, err error) {
	snapshot := d.Store.Snapshot()
	defer snapshot.Close()
	if state, err := snapshot.Source(source); err != nil {
		return nil, err
	} else if _, err := d.Source(source); err != nil && state.Head == 0 {
		return nil, err
	}
	unknown := map[string]bool{}
	for _, text := range written {
		id, head, err := FindRecord(snapshot, source, text)
		if err != nil {
			return nil, err
		}
		if id == "" {
			continue
		}
		if ids = append(ids, id); head.Versions == 0 {
			again, err := d.Store.Forgotten(snapshot, source, id)
			if unknown[id] = !again; err != nil {
				return nil, err
			}
		}
	}
	idOf := d.rejectedID(source)
	if len(unknown) > 0 {
		err = snapshot.Rejections(source, nil, func(r *store.Rejection, _ store.Mark) error {
			delete(unknown, idOf(r))
			return nil
		})
	}
	for _, id := range ids {
		if unknown[id] && err == nil {
			err = BadRequest(fmt.Sprintf("the source %s has no record with the ID %q, so nothing was forgotten", source, id))
		}
	}
	if slices.Sort(ids); len(ids) == 0 {
		err = BadRequest("name the records to forget, by their unique IDs or scids")
	}
	return slices.Compact(ids), err
}

// rejectedID returns a function that gives the ID in rejected input, or "" if there is none.
func (d *Deployment) rejectedID(source string) func(*store.Rejection) string {
	def := d.Graph.Pipeline.Source(source)
	if def == nil {
		return func(*store.Rejection) string { return "" }
	}
	identify := d.Graph.Identifier(def)
	return func(r *store.Rejection) string {
		record, err := value.ParseJSON(string(r.Raw))
		if err != nil || record.Kind() != value.Object {
			return ""
		}
		identity, _ := identify(mapping.Version{Record: record, Origin: r.Origin, Line: r.Line}) // another rule may fail, and leave the ID
		return identity.ID
	}
}

func (d *Deployment) finishForgetting(ctx context.Context, report func(*Report)) error {
	d.engine.caring.Lock()
	defer d.engine.caring.Unlock()
	return d.forgetPending(ctx, report)
}

// forgetPending takes the job that is under way, if there is one, through its stages.
func (d *Deployment) forgetPending(ctx context.Context, report func(*Report)) error {
	for {
		snapshot := d.Store.Snapshot()
		job, err := snapshot.Forgetting()
		if snapshot.Close(); err != nil || job == nil {
			return err
		}
		switch job.Stage {
		case store.Deleting:
			job.Stage, err = store.Erasing, d.deliverDeletions(ctx, job, report)
		case store.Erasing:
			err = d.erase(ctx, job)
			job = &store.Forgetting{Stage: store.Rewriting}
		default:
			job, err = nil, d.Store.Rewrite(ctx, "", phase("Rewriting", report))
		}
		if err == nil {
			err = d.Store.SaveForgetting(job)
		}
		if err != nil {
			return err
		}
	}
}

func (d *Deployment) readersOf(source string) []*output {
	if s := d.sources[source]; s != nil {
		return s.readers
	}
	return nil
}

// deliverDeletions takes the records out of merge tables, and out of all that joined them.
func (d *Deployment) deliverDeletions(ctx context.Context, job *store.Forgetting, report func(*Report)) error {
	if err := d.Store.Block(job.Source, job.IDs); err != nil {
		return err
	}
	snapshot := d.Store.Snapshot()
	stored := slices.DeleteFunc(slices.Clone(job.IDs), func(id string) bool {
		head, err := snapshot.Head(job.Source, id)
		return err == nil && head.Versions == 0
	})
	snapshot.Close()
	var replays []uint64
	for _, o := range d.readersOf(job.Source) {
		for _, feed := range o.Feeds {
			if o.Mode == column.Append || len(stored) == 0 || !feed.Joined(job.Source) {
				continue
			}
			// Live delivery passes lookups by. The index knows the keys of latest versions
			// only, so in a history table any row may have been joined.
			selection := store.Selection{Source: job.Source, IDs: stored, AllVersions: true}
			if o.Mode == column.History {
				selection = store.Selection{Source: feed.Source.Name, AllVersions: true}
			}
			r, err := d.StartReplay(selection, o.Name, "forget")
			if err != nil {
				return err
			}
			replays = append(replays, r.ID)
		}
	}
	c := d.newCommand(report)
	c.count(d.readersOf(job.Source))
	c.deliver(ctx, "Deleting", d.readersOf(job.Source), replays)
	if failures := c.current("").Failures; len(failures) > 0 {
		return errors.New(strings.Join(failures, "\n"))
	}
	return ctx.Err()
}

func (d *Deployment) erase(ctx context.Context, job *store.Forgetting) error {
	if err := d.Store.EraseRecords(ctx, job.Source, job.IDs); err != nil {
		return err
	}
	for _, o := range d.readersOf(job.Source) {
		if err := o.writer.Forget(ctx, job.Source, job.IDs); err != nil {
			return fmt.Errorf("output %s: %w", o.Name, err)
		}
	}
	ids, idOf := job.Set(), d.rejectedID(job.Source)
	return d.Store.EraseTraces(job.Source, ids, func(r *store.Rejection) bool { return ids[idOf(r)] })
}

// Unreached lists where a source's forgotten records may be left.
func (d *Deployment) Unreached(source string) (places []string, err error) {
	snapshot := d.Store.Snapshot()
	defer snapshot.Close()
	for _, o := range d.readersOf(source) {
		status, err := o.status(snapshot)
		switch {
		case err != nil:
			return nil, err
		case o.Mode == column.Append:
			places = append(places, fmt.Sprintf("the append output %s, whose rows cannot be deleted", o.Name))
		case status.Errors > 0 && slices.ContainsFunc(o.Feeds, func(f *mapping.Feed) bool { return f.Joined(source) }):
			places = append(places, fmt.Sprintf("the output %s, where errored versions (%d) keep earlier rows that may have joined them", o.Name, status.Errors))
		}
	}
	err = snapshot.Bindings(func(name store.TableName, table *store.Table) {
		current := slices.ContainsFunc(d.Graph.Outputs, func(o *mapping.Output) bool {
			own := deliver.TableName(o)
			return own.Destination == name.Destination && strings.EqualFold(own.Table, name.Table)
		})
		if !current && len(table.Feeds) > 0 {
			places = append(places, fmt.Sprintf("the table %s of %s, which no output writes any more", name.Table, name.Destination))
		}
	})
	rejected, failure := snapshot.CountRejections(source)
	if rejected > 0 {
		places = append(places, fmt.Sprintf("rejected input (%d) that has other IDs or none; `reprise errors --discard-rejected %s` and `reprise compact` erase it", rejected, source))
	}
	places = append(places, "backups, the source itself, and what destinations keep of deleted or staged rows")
	return places, errors.Join(err, failure)
}
