package store

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/dgraph-io/badger/v4"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A repacker writes blocks anew: several as one, or without the content of some versions.
// Positions never change, so nothing that refers to them has to. Two must not work on
// one source at once.
type repacker struct {
	store  *Store
	source string

	packer   value.Packer
	arena    value.Arena
	versions []Version
	keys     []key // of the blocks that they came from
	bytes    int
	erased   int64
}

// A merged block is full at these sizes.
const (
	fullVersions = MaxAppend / 2
	fullBytes    = 1 << 20
)

// add takes in a block, and erases those of its versions that are among some positions.
func (r *repacker) add(b *block, erase *Seqs) error {
	r.arena.Reset()
	versions, err := b.appendVersions(r.versions, &r.arena)
	if err != nil {
		return err
	}
	var text []byte
	for i := len(r.versions); i < len(versions); i++ {
		v := &versions[i]
		if !v.Erased && erase.Contains(v.Seq) {
			r.erased++
			*v = Version{Seq: v.Seq, Number: v.Number, CollectedAt: v.CollectedAt, First: v.First, Previous: v.Previous, Erased: true, Stale: true, Deleted: true}
		}
		if text = append(text[:0], "{}"...); !v.Erased {
			text, err = value.AppendJSON(text[:0], v.Record)
		}
		if err == nil {
			_, err = r.packer.Add(text)
		}
		if err != nil {
			return err
		}
		v.ID, v.Record, r.bytes = strings.Clone(v.ID), value.Value{}, r.bytes+len(text)
	}
	r.versions, r.keys = versions, append(r.keys, b.key)
	return nil
}

// flush puts one block in the place of those that were added, if that changes anything.
func (r *repacker) flush() (err error) {
	if len(r.keys) > 1 || r.erased > 0 {
		data, last := encodeBlock(r.versions, r.packer.AppendPacked(nil)), len(r.keys)-1
		err = r.store.change(r.source, func(a *Appender) (err error) {
			for _, k := range r.keys[:last] {
				err = errors.Join(err, a.delete(k))
			}
			a.state.Erased += r.erased
			return errors.Join(err, a.set(r.keys[last], data), a.setJSON(sourceKey(r.source), a.state))
		})
	}
	r.packer.Reset()
	r.versions, r.keys, r.bytes, r.erased = r.versions[:0], nil, 0, 0
	return err
}

// Erase takes the content and the IDs out of the versions at some positions.
func (s *Store) Erase(ctx context.Context, source string, seqs *Seqs) error {
	snapshot, r := s.Snapshot(), &repacker{store: s, source: source}
	defer snapshot.Close()
	return snapshot.blocks(source, seqs, func(b *block) error {
		if err := cmp.Or(ctx.Err(), r.add(b, seqs)); err != nil {
			return err
		}
		return r.flush()
	})
}

// Repack merges runs of small blocks, such as pushes of one record leave. It returns how
// many fewer there are.
func (s *Store) Repack(ctx context.Context, source string) (fewer int64, err error) {
	snapshot, r, none := s.Snapshot(), &repacker{store: s, source: source}, Range(0, 0)
	defer snapshot.Close()
	// A block is small by its key and its size, so the others are not even read.
	small, last := Range(0, 0), Seq(0)
	err = snapshot.scan(blocksKey(source), nil, func(item *badger.Item) error {
		end := lastNumber(item.Key())
		if end-last < fullVersions/4 && item.ValueSize() < fullBytes/32 {
			small.Add(end)
		}
		last = end
		return ctx.Err()
	})
	flush := func() error {
		if err := cmp.Or(ctx.Err(), s.Room()); err != nil {
			return err
		}
		fewer += int64(max(len(r.keys)-1, 0))
		return r.flush()
	}
	if err != nil {
		return 0, err
	}
	err = snapshot.blocks(source, small, func(b *block) error {
		if n := len(r.versions); n > 0 && (r.versions[n-1].Seq+1 != b.first || n >= fullVersions || r.bytes >= fullBytes) {
			if err := flush(); err != nil {
				return err
			}
		}
		return r.add(b, none)
	})
	if err == nil {
		err = flush()
	}
	return fewer, err
}

// Sources lists every source that has been stored, also those that no pipeline has now.
func (s *Snapshot) Sources() (names []string, err error) {
	err = s.scan(newKey('s'), nil, func(item *badger.Item) error {
		names = append(names, string(item.Key()[1:len(item.Key())-1]))
		return nil
	})
	return names, err
}

// SetExpired notes that retention is about to erase what versions up to a position replaced.
func (s *Store) SetExpired(source string, until Seq) error {
	return s.change(source, func(a *Appender) error {
		a.state.Expired = max(a.state.Expired, until)
		return a.setJSON(sourceKey(source), a.state)
	})
}
