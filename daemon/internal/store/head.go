package store

import (
	"encoding/binary"
	"runtime"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A Head is the index's entry for a record.
type Head struct {
	Versions              int64
	First, Newest, Latest Seq
	Deleted               bool

	hash uint64 // of the latest version
	rank string
	// absences counts the times that a snapshot has deleted the record.
	absences uint64
}

func (h *Head) encode() []byte {
	data := binary.LittleEndian.AppendUint64(make([]byte, 0, 24+len(h.rank)), h.hash)
	versions := uint64(h.Versions) << 1
	if h.Deleted {
		versions |= 1
	}
	for _, n := range [...]uint64{versions, h.Newest, h.Newest - h.First, h.Newest - h.Latest, h.absences} {
		data = binary.AppendUvarint(data, n)
	}
	return append(data, h.rank...)
}

// Rank returns the version_by of the record's latest version, as it was offered.
func (h *Head) Rank() string { return h.rank }

// Head returns a record's entry in the index, which is zero if there is no such record.
func (t *txn) Head(source, id string) (Head, error) { return t.head(headKey(source, id)) }

func (t *txn) head(k key) (h Head, err error) {
	data, err := t.get(k)
	if data == nil {
		return h, err
	}
	return decodeHead(k, data)
}

func decodeHead(k key, data []byte) (h Head, err error) {
	in := value.Cursor{Rest: data}
	hash, versions := in.Take(8), in.Uint()
	h.Versions, h.Deleted, h.Newest = int64(versions>>1), versions&1 != 0, in.Uint()
	h.First, h.Latest, h.absences = h.Newest-in.Uint(), h.Newest-in.Uint(), in.Uint()
	h.rank = string(in.Rest)
	if in.Damaged {
		return Head{}, damaged(k)
	}
	h.hash = binary.LittleEndian.Uint64(hash)
	return h, nil
}

// Expect looks up, on all cores, the records that are about to be offered. That is most
// of the work where records are small, and offers are made one at a time.
func (a *Appender) Expect(ids []string) error {
	const least = 128 // for a goroutine
	if len(ids) < 2*least {
		return nil
	}
	heads, share := make([]Head, len(ids)), max(least, len(ids)/runtime.GOMAXPROCS(0)+1)
	var group errgroup.Group
	for from := 0; from < len(ids); from += share {
		group.Go(func() (err error) {
			for i := from; i < min(from+share, len(ids)) && err == nil; i++ {
				heads[i], err = a.lookUp(headKey(a.source, ids[i]))
			}
			return err
		})
	}
	err := group.Wait()
	a.expected = make(map[string]*Head, len(ids))
	for i, id := range ids {
		a.expected[id] = &heads[i]
	}
	return err
}

// currentHead uses what was expected only once, since the offer may change it.
func (a *Appender) currentHead(id string, k key) (Head, error) {
	if head := a.expected[id]; head != nil {
		delete(a.expected, id)
		return *head, nil
	}
	return a.lookUp(k)
}

func (a *Appender) lookUp(k key) (Head, error) {
	if a.sieved && !a.store.sieve.add(k) {
		return Head{}, nil
	}
	return a.head(k)
}

// A sieve is a Bloom filter of the records of all sources that were empty when the store
// was opened. It spares a first load the look-up of each ID, which is a third of its work
// where records are small. A full sieve only spares less.
type sieve [1 << 19]atomic.Uint64

// add adds a record's key, and reports whether it may have been added before.
func (s *sieve) add(k key) bool {
	hash := xxh3.Hash(k)
	bits := uint64(1)<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63)
	return s[hash%uint64(len(s))].Or(bits)&bits == bits
}
