package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"golang.org/x/sync/errgroup"

	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// The index of a side of a link has an entry for each key of each live record. Under
// one key, entries sort by when their records were first collected.

// A LinkChange adds an entry, or with a zero Latest removes one.
type LinkChange struct {
	Key           string
	First, Latest Seq
	// Copy, if set, is the version as AppendCopy makes it.
	Copy string
}

// AppendCopy appends a version for an index entry to carry. Records are joined in any
// order, and a small one is read far quicker from there than from its block.
func AppendCopy(dst []byte, v *Version) ([]byte, error) {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(v.Number)), uint64(v.CollectedAt))
	return value.AppendJSON(key(binary.AppendUvarint(dst, uint64(v.Line))).text(v.Origin).text(v.ID), v.Record)
}

// LinkCursors returns, by side, the position up to which its source is indexed.
func (s *Snapshot) LinkCursors() (map[string]Seq, error) {
	cursors := map[string]Seq{}
	return cursors, scanJSON(s.txn, linkCursorsKey(), nil, func(k []byte, cursor *Seq) error {
		cursors[string(k[1:])] = *cursor
		return nil
	})
}

// IndexLinks applies changes, and then moves the side's cursor. There may be more than a
// transaction holds, so after a crash some are applied twice, which is harmless.
func (s *Store) IndexLinks(side string, changes []LinkChange, errs ErrorChanges, cursor Seq) error {
	// A record's latest version is its last in the log, so its entry outranks any removal.
	slices.SortFunc(changes, func(a, b LinkChange) int {
		if order := strings.Compare(a.Key, b.Key); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(b.Latest, a.Latest))
	})
	changes = slices.CompactFunc(changes, func(a, b LinkChange) bool { return a.First == b.First && a.Key == b.Key })
	const perTransaction = 4096
	if len(changes) > perTransaction/8 {
		// Badger writes one transaction while the next are prepared.
		var writes errgroup.Group
		writes.SetLimit(3)
		for part := range slices.Chunk(changes, perTransaction) {
			writes.Go(func() error { return s.updateInOrder(func(t *txn) error { return t.changeLinks(side, part) }) })
		}
		if err := writes.Wait(); err != nil {
			return err
		}
		changes = nil
	}
	return s.updateInOrder(func(t *txn) error {
		return errors.Join(t.changeLinks(side, changes), errs.apply(t, side), t.setLinkCursor(side, cursor))
	})
}

func (t *txn) setLinkCursor(side string, cursor Seq) error {
	return t.setJSON(append(linkCursorsKey(), side...), cursor)
}

func (t *txn) changeLinks(side string, changes []LinkChange) (err error) {
	for _, c := range changes {
		if k := append(linkKey(side), c.Key...).number(c.First); c.Latest == 0 {
			err = t.delete(k)
		} else {
			err = t.set(k, append(binary.AppendUvarint(make([]byte, 0, 16+len(c.Copy)), c.Latest), c.Copy...))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// DropLinks deletes the index of a side. Its cursor goes to 0 first and away last, so
// that a crash leaves a side that is indexed anew or dropped again.
func (s *Store) DropLinks(side string) error {
	if err := s.IndexLinks(side, nil, ErrorChanges{}, 0); err != nil {
		return err
	}
	for _, prefix := range []key{linkKey(side), newKey('e').text(side), append(linkCursorsKey(), side...)} {
		if _, err := s.deleteAll(prefix); err != nil {
			return err
		}
	}
	return nil
}

// A sideIterator moves through the index of one side.
type sideIterator struct {
	*badger.Iterator
	asked key // the last prefix; the iterator has passed no entry with a later one
}

// moveTo finds the first entry with a prefix. Keys often come in order, and a few steps
// cost less than a seek, which searches every table.
func (it *sideIterator) moveTo(prefix key) {
	const steps = 16
	ahead := it.asked != nil && bytes.Compare(prefix, it.asked) > 0
	it.asked = append(it.asked[:0], prefix...)
	for step := 0; ahead && step < steps; step++ {
		if !it.Valid() || bytes.Compare(it.Item().Key(), prefix) >= 0 {
			return
		}
		it.Next()
	}
	it.Seek(prefix)
}

// entries visits the entries under one key of a side. Their values lie in the arena.
func (r *Reader) entries(side string, link []byte, arena *value.Arena, visit func(first, latest Seq, copied []byte) error) error {
	it := r.sides[side]
	if it == nil {
		it = &sideIterator{Iterator: r.badger.NewIterator(badger.IteratorOptions{Prefix: linkKey(side)})}
		r.sides[side] = it
	}
	r.key = append(append(append(r.key[:0], 'l'), side...), link...)
	for it.moveTo(r.key); it.ValidForPrefix(r.key); it.Next() {
		item := it.Item()
		data, err := read(item, arena.Bytes(int(item.ValueSize())))
		if err != nil {
			return err
		}
		in := value.Cursor{Rest: data}
		latest := in.Uint()
		if err := visit(lastNumber(item.Key()), latest, in.Rest); err != nil {
			return ignoreStop(err)
		}
	}
	return nil
}

// Linked visits the positions of the latest versions that have a key on a side.
func (r *Reader) Linked(side string, link []byte, arena *value.Arena, visit func(Seq)) error {
	return r.entries(side, link, arena, func(_, latest Seq, _ []byte) error {
		visit(latest)
		return nil
	})
}

// Matches is the mapping.Links of the indexes.
func (r *Reader) Matches(dst []mapping.Match, side mapping.Side, link []byte, arena *value.Arena) ([]mapping.Match, error) {
	before := len(dst)
	err := r.entries(side.ID, link, arena, func(first, latest Seq, copied []byte) (err error) {
		var v Version
		if len(copied) == 0 {
			v, err = r.Version(side.Source().Name, latest)
		} else {
			in := value.Cursor{Rest: copied}
			v.Number, v.CollectedAt, v.Line = int64(in.Uint()), int64(in.Uint()), int64(in.Uint())
			v.Origin, v.ID = value.OfBytes(in.Bytes()).Text(), value.OfBytes(in.Bytes()).Text()
			v.Record, err = r.json.Read(arena, value.OfBytes(in.Rest).Text())
		}
		dst = append(dst, mapping.Match{Version: v.Mapped(), Order: first})
		if err == nil && (len(dst)-before == side.Enough || expr.Afford(arena, 0) != nil) {
			return ErrStop
		}
		return err
	})
	return dst, err
}

// Mapped returns the version as expressions see it.
func (v *Version) Mapped() mapping.Version {
	return mapping.Version{Record: v.Record, ID: v.ID, Number: v.Number, CollectedAt: v.CollectedAt, Origin: v.Origin, Line: v.Line}
}

// Matched visits, perhaps more than once, each record of one side that shares a key
// with a record of the other, by its first position.
func (s *Snapshot) Matched(side, other string, visit func(first Seq)) error {
	prefix, theirs := linkKey(side), linkKey(other)
	it := s.badger.NewIterator(badger.IteratorOptions{Prefix: theirs})
	defer it.Close()
	it.Rewind()
	return s.scan(prefix, prefix, func(item *badger.Item) error {
		link := item.Key()[len(prefix) : len(item.Key())-8]
		for it.Valid() && bytes.Compare(it.Item().Key()[len(theirs):], link) < 0 {
			it.Next()
		}
		if it.Valid() && bytes.HasPrefix(it.Item().Key()[len(theirs):], link) {
			visit(lastNumber(item.Key()))
		}
		return nil
	})
}
