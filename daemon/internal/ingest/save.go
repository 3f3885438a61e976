package ingest

import (
	"errors"
	"fmt"

	"github.com/reprise-data/reprise/daemon/internal/store"
)

// save stores batches, in as few transactions as will hold them.
func (in *Intake) save(group []*batch) error {
	for len(group) > 0 {
		var counts store.Intake
		done := 0
		err := in.store.Append(in.source.Name, func(a *store.Appender) error {
			for _, b := range group {
				// What comes before a batch counts on the room for all of it.
				if a.Full() || done > 0 && b.before != nil {
					break
				}
				if err := in.add(a, b, &counts); err != nil || len(b.pieces) > 0 {
					return err
				}
				done++
			}
			return nil
		})
		if err != nil {
			return err
		}
		in.change(func(p *Progress) { p.Intake = p.Plus(counts) })
		if in.Stored != nil {
			in.Stored(counts)
		}
		for _, b := range group[:done] {
			if b.stored != nil {
				b.stored()
			}
		}
		group = group[done:]
	}
	return nil
}

// add takes a batch's pieces out of it, until the transaction is full.
func (in *Intake) add(a *store.Appender, b *batch, counts *store.Intake) (err error) {
	if b.before != nil {
		err, b.before = b.before(a), nil
	}
	for ; err == nil && len(b.pieces) > 0; b.pieces = b.pieces[1:] {
		if err = in.offer(a, b.pieces[0], counts); !b.pieces[0].isEmpty() {
			return err
		}
	}
	if err == nil && b.after != nil {
		err = b.after(a)
	}
	return err
}

// offer takes out of a piece as much as the transaction has room for.
func (in *Intake) offer(a *store.Appender, p *piece, counts *store.Intake) error {
	count := func(it *item, one store.Intake) {
		if *counts = counts.Plus(one); it.tally != nil {
			*it.tally = it.tally.Plus(one)
		}
	}
	a.Offered = in.offered
	ids := make([]string, len(p.records))
	for i := range ids {
		ids[i] = p.records[i].ID
	}
	if err := a.Expect(ids); err != nil {
		return err
	}
	offered, packed := p.records, p.packed
	taken := offered[:0]
	for p.packed = nil; len(p.records) > 0 && !a.Full(); p.records = p.records[1:] {
		r := p.records[0]
		if in.rows.shares(r.Offer) {
			p.reject(r.item, "identity", errSharedRow)
			continue
		}
		v, err := a.Offer(r.Offer)
		switch {
		case errors.Is(err, store.ErrRankType):
			p.reject(r.item, "version_by", err)
		case err != nil:
			return err
		case v == nil:
			count(r.item, store.Intake{Read: 1, Unchanged: 1})
		default:
			count(r.item, store.Intake{Read: 1, Stored: 1})
			taken = append(taken, r)
			in.watchRepeats(v)
		}
	}
	for ; len(p.rejections) > 0 && !a.Full(); p.rejections = p.rejections[1:] {
		r := p.rejections[0]
		forgotten, err := a.Forgotten(r.item.id)
		if forgotten {
			count(r.item, store.Intake{Read: 1, Unchanged: 1})
		} else if count(r.item, store.Intake{Read: 1, Rejected: 1}); err == nil {
			err = a.Reject(r.Rejection)
		}
		if err != nil {
			return err
		}
	}
	if len(taken) > 0 && (packed == nil || len(taken) < len(offered)) {
		packed = repack(&in.packer, taken)
	}
	return a.Seal(packed)
}

// watchRepeats notes the first ID that one file has twice, with other content.
func (in *Intake) watchRepeats(v *store.Version) {
	if v.Origin != in.origin || in.originStart == 0 {
		in.origin, in.originStart = v.Origin, v.Seq
	}
	if v.Previous < in.originStart || v.Origin == "" || v.Line == 0 || v.Deleted || in.source.VersionBy != nil || in.repeats {
		return
	}
	in.repeats = true
	in.note(fmt.Sprintf("%s has the ID %q more than once, with other content, so the last one is the record's latest version. "+
		"If those are different records, the identity may lack a part; if they are versions, set version_by.", v.Origin, v.ID))
}
