package store

import (
	"cmp"
	"errors"
	"sync"
	"time"
)

const (
	// MaxAppend is how many records one Append takes, unless it is Full sooner.
	MaxAppend = 2048
	// SureToFit is how many fit one Append, however long their IDs, ranks or reasons.
	SureToFit = 256
)

// An Offer is a record that may become a new version.
type Offer struct {
	ID   string
	Hash uint64 // of the content
	// Rank orders the record's versions, as bytes. Its first byte is its type, and it
	// is empty for null.
	Rank    string
	Deleted bool
	Absent  bool // as in Version
	Origin  string
	Line    int64
}

// ErrRankType says that an offer's rank cannot be compared with its record's.
var ErrRankType = errors.New("its type (number, time or text) differs from that of the record's stored version, so neither is the later one")

// An Appender adds to one source, in one transaction.
type Appender struct {
	// Offered, if set, gains the first position of each record that is offered.
	Offered *Seqs

	*txn
	store      *Store
	source     string
	sieved     bool
	expected   map[string]*Head
	state      Source
	now        int64
	versions   []Version
	superseded map[uint64][]byte
}

// appending is held by a source's Appender. Badger's conflict detection is off, so each
// key needs a single writer.
type appending struct {
	sync.Mutex
	sieved bool // the sieve has all of the source's records
}

// Append runs add, and stores all that it did, durably, or none of it.
func (s *Store) Append(source string, add func(*Appender) error) error {
	if err := s.Room(); err != nil {
		return err
	}
	return s.change(source, add)
}

// change is Append for work that gives back more room than it takes.
func (s *Store) change(source string, add func(*Appender) error) error {
	entry, _ := s.appending.LoadOrStore(source, new(appending))
	own := entry.(*appending)
	own.Lock()
	defer own.Unlock()
	return s.update(func(t *txn) error {
		state, err := t.Source(source)
		if err != nil {
			return err
		}
		own.sieved = own.sieved || state.Head == 0
		a := &Appender{txn: t, store: s, source: source, sieved: own.sieved, state: state, superseded: map[uint64][]byte{}}
		a.now = max(time.Now().UnixMicro(), state.CollectedAt+1)
		if err := add(a); err != nil {
			return err
		}
		if len(a.versions) > 0 {
			return errors.New("versions were taken but not sealed")
		}
		return nil
	})
}

// Full reports whether no more may be offered or rejected.
func (a *Appender) Full() bool { return a.full() }

// Offer takes a record as a new version, which is valid until the next offer. It
// returns nil if the store has the record as it is, or has been told to forget it.
func (a *Appender) Offer(o Offer) (v *Version, err error) {
	if forgotten, err := a.Forgotten(o.ID); forgotten || err != nil {
		return nil, err
	}
	k := headKey(a.source, o.ID)
	head, err := a.currentHead(o.ID, k)
	if err != nil {
		return nil, err
	}
	if a.Offered != nil {
		a.Offered.Add(cmp.Or(head.First, a.state.Head+1))
	}
	if unchanged, err := a.has(k, head, o); unchanged || err != nil {
		return nil, err
	}
	if o.Deleted && o.Rank == "" {
		o.Rank = head.rank
	}
	if o.Rank != "" && head.rank != "" && o.Rank[0] != head.rank[0] {
		return nil, ErrRankType
	}
	a.state.Head++
	if head.Versions++; head.Versions == 1 {
		head.First = a.state.Head
		a.state.Records++
	}
	a.versions = append(a.versions, Version{
		Seq: a.state.Head, ID: o.ID, Number: head.Versions, CollectedAt: a.now, Deleted: o.Deleted, Stale: o.Rank < head.rank,
		First: head.First, Previous: head.Newest, Origin: o.Origin, Line: o.Line, Absent: o.Absent,
	})
	v = &a.versions[len(a.versions)-1]
	if head.Newest = v.Seq; v.Stale {
		err = a.supersede(o.ID, v.Seq, o.Hash+head.absences, o.Rank)
	} else {
		if v.Replaces = head.Latest; v.Replaces != 0 {
			err = a.supersede(o.ID, head.Latest, head.hash+head.absences, head.rank)
		}
		if head.Deleted {
			a.state.Deleted--
		}
		if o.Deleted {
			a.state.Deleted++
		}
		if o.Absent {
			head.absences++
		}
		head.Latest, head.Deleted, head.hash, head.rank = v.Seq, o.Deleted, o.Hash, o.Rank
	}
	if err != nil {
		return nil, err
	}
	return v, a.set(k, head.encode())
}

// has reports whether an offer equals the latest version, or an earlier one that ranks
// no lower. Equal content can differ in rank, since version_by may read the place.
// Earlier versions are known by hash plus absences, so a snapshot's deletion hides them.
func (a *Appender) has(k key, head Head, o Offer) (bool, error) {
	if head.Versions > 0 && head.hash == o.Hash {
		if o.Rank > head.rank && (head.rank == "" || o.Rank[0] == head.rank[0]) {
			head.rank = o.Rank
			return true, a.set(k, head.encode())
		}
		return true, nil
	}
	if head.Versions < 2 || o.Rank == "" {
		return false, nil
	}
	seen, err := a.get(seenKey(a.source, o.ID, o.Hash+head.absences))
	return string(seen) >= o.Rank, err
}

func (a *Appender) supersede(id string, seq Seq, hash uint64, rank string) (err error) {
	bits := a.superseded[seq/pageSeqs]
	if bits == nil {
		k := supersededKey(a.source, seq/pageSeqs)
		if bits, err = a.get(k); err != nil {
			return err
		}
		a.reserve(len(k) + pageSeqs/8) // Seal sets it
		if bits == nil {
			bits = make([]byte, pageSeqs/8)
		}
		a.superseded[seq/pageSeqs] = bits
	}
	bits[seq%pageSeqs/8] |= 1 << (seq % 8)
	if rank == "" {
		return nil
	}
	return a.set(seenKey(a.source, id, hash), []byte(rank))
}

// Seal makes a block of the offers so far. Packed holds the records of those that were taken, in order,
// as value.Packer makes them.
func (a *Appender) Seal(packed []byte) error {
	if len(a.versions) == 0 {
		return nil
	}
	a.state.CollectedAt = a.now
	err := errors.Join(
		a.set(blocksKey(a.source).number(a.state.Head), encodeBlock(a.versions, packed)),
		a.setJSON(sourceKey(a.source), a.state),
	)
	for page, bits := range a.superseded {
		err = errors.Join(err, a.set(supersededKey(a.source, page), bits))
	}
	a.versions = nil
	clear(a.superseded)
	return err
}

// SetCheckpoint records where the plugin's read has got to.
func (a *Appender) SetCheckpoint(plugin string, checkpoint []byte) error {
	return a.set(checkpointKey(a.source, plugin), append([]byte(nil), checkpoint...))
}

// SetRules records the source's rules.
func (a *Appender) SetRules(rules map[string]string) error {
	a.state.Rules = rules
	return a.setJSON(sourceKey(a.source), a.state)
}
