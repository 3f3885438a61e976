package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/dgraph-io/badger/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A txn reads and writes values that end with a checksum of themselves and their key.
// Badger's own checksums are off by default, and a failed read of its value log gives
// an empty value and no error.
type txn struct {
	badger *badger.Txn
	bytes  int        // roughly what Badger counts against its limit
	spill  *badger.DB // if set, a full transaction is committed and another begun
}

const checksumBytes = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(k, data []byte) uint32 {
	return crc32.Update(crc32.Checksum(k, castagnoli), castagnoli, data)
}

func damaged(k []byte) error {
	return fmt.Errorf("%w: %s; `reprise verify` lists all the damage", value.ErrDamaged, describe(k))
}

// update runs change in one transaction, which is on disk when it returns.
func (s *Store) update(change func(*txn) error) error {
	s.writing.RLock()
	defer s.writing.RUnlock()
	return s.current.update(change)
}

func (g *generation) update(change func(*txn) error) error {
	t := &txn{badger: g.db.NewTransaction(true)}
	defer func() { t.badger.Discard() }()
	if err := change(t); err != nil {
		return err
	}
	return t.badger.Commit()
}

// updateInOrder is update for a change that may not fit a transaction. A crash leaves a
// first part of it, so it must be safe to repeat and end with what says that it is done.
func (s *Store) updateInOrder(change func(*txn) error) error {
	return s.update(func(t *txn) error {
		t.spill = s.current.db
		return change(t)
	})
}

// A Snapshot is the store at one moment. Goroutines may share it.
type Snapshot struct {
	*txn
	generation *generation
}

// Snapshot returns the store as it is now. It must be closed.
func (s *Store) Snapshot() *Snapshot {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.current.snapshots.Add(1)
	return &Snapshot{&txn{badger: s.current.db.NewTransaction(false)}, s.current}
}

// Close ends the snapshot, after the readers that were made from it.
func (s *Snapshot) Close() {
	s.badger.Discard()
	s.generation.snapshots.Done()
}

// set takes over k and data.
func (t *txn) set(k key, data []byte) error {
	if err := t.makeRoom(len(k) + min(len(data), valueThreshold)); err != nil {
		return err
	}
	return t.badger.Set(k, seal(k, data))
}

func (t *txn) delete(k key) error {
	if err := t.makeRoom(len(k)); err != nil {
		return err
	}
	return t.badger.Delete(k)
}

// full leaves room for a few more entries of the largest size.
func (t *txn) full() bool { return t.bytes > transactionBytes-64<<10 }

func (t *txn) makeRoom(bytes int) (err error) {
	if t.spill != nil && t.full() {
		err = t.badger.Commit()
		t.badger, t.bytes = t.spill.NewTransaction(true), 0
	}
	t.reserve(bytes)
	return err
}

// reserve counts an entry. Badger also limits their number, as if each had 96 bytes.
func (t *txn) reserve(bytes int) { t.bytes += bytes + 96 }

func seal(k, data []byte) []byte { return binary.LittleEndian.AppendUint32(data, checksum(k, data)) }

// get returns nil if there is no such key.
func (t *txn) get(k key) ([]byte, error) {
	item, err := t.badger.Get(k)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return read(item, nil)
}

// read returns an item's value in buffer, if it is large enough.
func read(item *badger.Item, buffer []byte) ([]byte, error) {
	data, err := item.ValueCopy(buffer)
	if err != nil {
		return nil, err
	}
	return unseal(item.Key(), data)
}

// unseal checks a stored value, and returns it without its checksum.
func unseal(k, data []byte) ([]byte, error) {
	end := len(data) - checksumBytes
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != checksum(k, data[:end]) {
		return nil, damaged(k)
	}
	return data[:end], nil
}

func (t *txn) setJSON(k key, v any) error {
	data, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true), json.OmitZeroStructFields(true))
	if err != nil {
		return err
	}
	return t.set(k, data)
}

func (t *txn) getJSON(k key, v any) (found bool, err error) {
	data, err := t.get(k)
	if data == nil {
		return false, err
	}
	return true, json.Unmarshal(data, v)
}

// getNew returns nil if there is no such key.
func getNew[T any](t *txn, k key) (*T, error) {
	v := new(T)
	if found, err := t.getJSON(k, v); err != nil || !found {
		return nil, err
	}
	return v, nil
}

// ErrStop, returned by a visitor, ends the visit early and without an error.
var ErrStop = errors.New("stop")

// scan visits the items with a prefix, from the first key that is at least from.
func (t *txn) scan(prefix, from key, visit func(*badger.Item) error) error {
	it := t.badger.NewIterator(badger.IteratorOptions{Prefix: prefix})
	defer it.Close()
	for it.Seek(from); it.Valid(); it.Next() {
		if err := visit(it.Item()); err != nil {
			return ignoreStop(err)
		}
	}
	return nil
}

func ignoreStop(err error) error {
	if errors.Is(err, ErrStop) {
		return nil
	}
	return err
}

func scanJSON[T any](t *txn, prefix, from key, visit func(k []byte, v *T) error) error {
	return t.scan(prefix, from, func(item *badger.Item) error {
		v, err := readJSON[T](item)
		if err != nil {
			return err
		}
		return visit(item.Key(), v)
	})
}

func readJSON[T any](item *badger.Item) (*T, error) {
	data, err := read(item, nil)
	if err != nil {
		return nil, err
	}
	v := new(T)
	return v, json.Unmarshal(data, v)
}

// count counts the keys with a prefix, but no more than most.
func (t *txn) count(prefix key, most int64) (n int64, err error) {
	err = t.scan(prefix, prefix, func(*badger.Item) error {
		if n++; n == most {
			return ErrStop
		}
		return nil
	})
	return n, err
}

// last returns the highest number that follows a prefix, or 0.
func (t *txn) last(prefix key) uint64 {
	it := t.badger.NewIterator(badger.IteratorOptions{Prefix: prefix, Reverse: true})
	defer it.Close()
	if it.Seek(prefix.number(1<<64 - 1)); it.Valid() {
		return lastNumber(it.Item().Key())
	}
	return 0
}

// newest visits what is numbered under a prefix, from the highest number below before
// down. A before of 0 has no limit.
func newest[T any](t *txn, prefix key, before uint64, visit func(number uint64, v *T) error) error {
	it := t.badger.NewIterator(badger.IteratorOptions{Prefix: prefix, Reverse: true})
	defer it.Close()
	for it.Seek(prefix.number(before - 1)); it.Valid(); it.Next() {
		v, err := readJSON[T](it.Item())
		if err == nil {
			err = visit(lastNumber(it.Item().Key()), v)
		}
		if err != nil {
			return ignoreStop(err)
		}
	}
	return nil
}

// deleteAll deletes the keys with a prefix.
func (s *Store) deleteAll(prefix key) (deleted int64, err error) {
	return s.deleteWhere(prefix, func(*badger.Item) (bool, error) { return true, nil })
}

// deleteWhere deletes some of the keys with a prefix, a transaction's worth at a time.
func (s *Store) deleteWhere(prefix key, doomed func(*badger.Item) (bool, error)) (deleted int64, err error) {
	s.writing.RLock()
	defer s.writing.RUnlock()
	snapshot, batch := s.Snapshot(), s.current.db.NewWriteBatch()
	defer snapshot.Close()
	err = snapshot.scan(prefix, prefix, func(item *badger.Item) error {
		if yes, err := doomed(item); err != nil || !yes {
			return err
		}
		deleted++
		return batch.Delete(item.KeyCopy(nil))
	})
	return deleted, errors.Join(err, batch.Flush())
}
