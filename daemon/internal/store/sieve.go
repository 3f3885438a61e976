package store

import (
	"sync/atomic"

	"github.com/zeebo/xxh3"
)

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
