package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// fewDeletes is how many records a snapshot may delete however few it has.
const fewDeletes = 100

// readSnapshot reads the whole source, unless nothing has changed, and deletes the
// records that it lacks. The checkpoint only tells whether anything has changed, so
// it is stored last, and a read that is cut short starts over.
func (in *Intake) readSnapshot(ctx context.Context, plugin *host.Source, checkpoint []byte) error {
	last, current, err := in.lastCensus(checkpoint)
	if err != nil {
		return err
	}
	notices, err := plugin.NoticesRemovals(ctx)
	if err != nil {
		return err
	}
	if notices && current && len(checkpoint) > 0 && !in.DeletesConfirmed {
		if changed, err := changedSince(ctx, plugin, checkpoint); err != nil || !changed {
			if last.Held != "" {
				in.note(last.Held)
			}
			return err
		}
	}

	reading, err := plugin.ReadSnapshot(ctx)
	if err != nil {
		return err
	}
	in.offered = new(store.Seqs)
	before, reached := in.Progress(), checkpoint
	err = in.take(ctx, reading, func(_ *store.Appender, checkpoint []byte) error {
		if notices {
			reached = checkpoint
		}
		return nil
	})
	if err != nil {
		return err
	}
	after := in.Progress()
	next, err := in.settle(ctx, last.Settled, after.Read-before.Read, after.Rejected-before.Rejected, reading.Missed())
	if !reading.Missed() { // or else the next run reads again, even if nothing seems changed
		next.Checkpoint = xxh3.Hash(reached)
	}
	if err != nil || current && next == last {
		return err
	}
	return in.store.Append(in.source.Name, func(a *store.Appender) error {
		return errors.Join(a.SetCheckpoint(in.source.Plugin.Name, reached), a.SetCensus(next))
	})
}

// lastCensus also reports whether the source is still as that census left it.
func (in *Intake) lastCensus(checkpoint []byte) (_ store.Census, current bool, err error) {
	s := in.store.Snapshot()
	defer s.Close()
	state, err := s.Source(in.source.Name)
	if err != nil {
		return store.Census{}, false, err
	}
	last, err := s.Census(in.source.Name)
	if last == nil {
		return store.Census{Settled: state.Head}, false, err
	}
	return *last, last.Head == state.Head && last.Checkpoint == xxh3.Hash(checkpoint), nil
}

// changedSince reads from a checkpoint up to the first sign of a change, and stores nothing.
func changedSince(ctx context.Context, plugin *host.Source, checkpoint []byte) (bool, error) {
	reading, err := plugin.Read(ctx, checkpoint)
	if err != nil {
		return false, err
	}
	defer reading.Close()
	for {
		b, err := reading.Next()
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		if b.Release(); b.Len() > 0 || b.HasCheckpoint && !bytes.Equal(b.Checkpoint, checkpoint) {
			return true, nil
		}
		_ = reading.Ack() // if the plugin is gone, Next says why
	}
}

// settle deletes the records that a complete read lacked, unless that looks like an accident.
func (in *Intake) settle(ctx context.Context, settled store.Seq, read, rejected int64, missed bool) (store.Census, error) {
	s := in.store.Snapshot()
	defer s.Close()
	state, err := s.Source(in.source.Name)
	if err != nil {
		return store.Census{}, err
	}
	// Records that came since the last settled read do not count as having stayed.
	// Otherwise the wrong file would make up the numbers for deleting the right one's.
	absent, stayed, err := s.Absent(ctx, in.source.Name, in.offered, settled)
	if err != nil {
		return store.Census{}, err
	}
	gone, doubt := absent.GetCardinality(), ""
	hold := func(why string) (store.Census, error) {
		held := fmt.Sprintf("The snapshot lacks %d of the stored records, but nothing was deleted, since %s.", gone, why)
		in.note(held)
		return store.Census{Head: state.Head, Held: held, Settled: settled}, nil
	}
	switch {
	case gone > 0 && missed:
		return hold("its plugin warned that it may have left some out")
	case gone == 0 || in.DeletesConfirmed:
	case read == 0:
		doubt = "it had no records at all"
	case rejected > 0:
		doubt = fmt.Sprintf("they may be among its rejected input (%d; see `reprise errors`)", rejected)
	case gone > fewDeletes && gone > stayed:
		doubt = fmt.Sprintf("they are over half of the %d that there were", gone+stayed)
	}
	if doubt != "" {
		return hold(fmt.Sprintf("%s. If they are really gone, confirm with `reprise run --confirm-deletes %s`", doubt, in.source.Name))
	}
	return store.Census{Head: state.Head + gone, Settled: state.Head + gone}, in.deleteAbsent(ctx, s, absent)
}

// Deletions are as many as one transaction takes.
type deletions struct {
	offers []store.Offer
	packed []byte
}

func (in *Intake) deleteAbsent(ctx context.Context, s *store.Snapshot, latest *store.Seqs) error {
	return store.Scan(ctx, s, in.source.Name, latest, func(*store.Reader) store.Work[[]deletions] {
		packer := new(value.Packer)
		return store.Work[[]deletions]{Work: func(_ context.Context, versions []store.Version) (all []deletions, _ error) {
			for part := range slices.Chunk(versions, store.SureToFit) {
				d, err := packDeletions(packer, part)
				if err != nil {
					return nil, err
				}
				all = append(all, d)
			}
			return all, nil
		}}
	}, func(all []deletions) error {
		for _, d := range all {
			if err := in.store.Append(in.source.Name, d.add); err != nil {
				return err
			}
			counts := store.Intake{Deleted: int64(len(d.offers))}
			if in.change(func(p *Progress) { p.Intake = p.Plus(counts) }); in.Stored != nil {
				in.Stored(counts)
			}
		}
		return nil
	})
}

func packDeletions(packer *value.Packer, versions []store.Version) (d deletions, err error) {
	packer.Reset()
	var text []byte
	for _, v := range versions {
		if text, err = value.AppendJSON(text[:0], v.Record); err != nil {
			return d, err
		}
		hash, err := packer.Add(text)
		if err != nil {
			return d, err
		}
		// The hash is neither the record's nor that of a deletion which a connector sends.
		d.offers = append(d.offers, store.Offer{ID: strings.Clone(v.ID), Hash: hash ^ 1<<63, Deleted: true, Absent: true, Origin: v.Origin, Line: v.Line})
	}
	d.packed = packer.AppendPacked(nil)
	return d, nil
}

func (d deletions) add(a *store.Appender) error {
	for _, offer := range d.offers {
		if _, err := a.Offer(offer); err != nil {
			return err
		}
	}
	return a.Seal(d.packed)
}
