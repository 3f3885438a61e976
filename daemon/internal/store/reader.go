package store

import (
	"slices"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A Reader reads single versions from a snapshot, and keeps the blocks that it has
// lately read. It belongs to one goroutine, and must be closed.
type Reader struct {
	*Snapshot
	cache []cachedBlock // the one that was last used comes last
	page  struct {
		source string
		number uint64
		bits   []byte
	}
	sides map[string]*sideIterator
	json  value.JSONReader
	key   key
}

type cachedBlock struct {
	source   string
	versions []Version
}

// cachedBlocks bounds a reader's memory: a block holds about 2 MiB of JSON.
const cachedBlocks = 16

// Reader returns a new reader.
func (s *Snapshot) Reader() *Reader { return &Reader{Snapshot: s, sides: map[string]*sideIterator{}} }

// Close ends the reader, but not its snapshot.
func (r *Reader) Close() {
	for _, it := range r.sides {
		it.Close()
	}
}

// Version returns the version at a position. It stays valid for as long as it is held.
func (r *Reader) Version(source string, seq Seq) (Version, error) {
	for i, b := range slices.Backward(r.cache) {
		if at := seq - b.versions[0].Seq; b.source == source && at < Seq(len(b.versions)) {
			r.cache = append(slices.Delete(r.cache, i, i+1), b)
			return b.versions[at], nil
		}
	}
	block, err := r.block(source, seq)
	if err != nil {
		return Version{}, err
	}
	versions, err := block.appendVersions(nil, new(value.Arena))
	if err != nil {
		return Version{}, err
	}
	if r.cache = append(r.cache, cachedBlock{source, versions}); len(r.cache) > cachedBlocks {
		r.cache = slices.Delete(r.cache, 0, 1)
	}
	return versions[seq-block.first], nil
}

// pageSeqs is how many positions one key of the superseded bitmap covers.
const pageSeqs = 1024

// superseded reports whether a version is not its record's latest. Asking in the order
// of the log costs one look-up for many versions.
func (r *Reader) superseded(source string, seq Seq) (_ bool, err error) {
	if page := &r.page; page.source != source || page.number != seq/pageSeqs {
		if page.bits, err = r.get(supersededKey(source, seq/pageSeqs)); err != nil {
			return false, err
		}
		page.source, page.number = source, seq/pageSeqs
	}
	return r.page.bits != nil && r.page.bits[seq%pageSeqs/8]&(1<<(seq%8)) != 0, nil
}

// History visits a record's versions, from the one at a position back to the first.
func (r *Reader) History(source string, from Seq, visit func(Version) error) error {
	for from != 0 {
		v, err := r.Version(source, from)
		if err == nil && !v.Erased {
			err = visit(v)
		}
		if err != nil {
			return ignoreStop(err)
		}
		from = v.Previous
	}
	return nil
}
