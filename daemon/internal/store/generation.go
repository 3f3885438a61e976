package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/ristretto/v2/z"
)

// A generation is one Badger database in the data folder. A delete leaves its bytes in
// Badger's files, so the only sure way to be rid of them is to copy what is left into
// the next generation. The file CURRENT names the one that counts.
type generation struct {
	number    int
	dir       string
	key       []byte
	db        *badger.DB
	snapshots sync.WaitGroup
}

func (s *Store) openGeneration(number int, key []byte) (*generation, error) {
	g := &generation{number: number, dir: filepath.Join(s.dir, fmt.Sprint("db.", number)), key: key}
	var err error
	// A kill while Badger deletes a log leaves an empty one, and each of those fails
	// one Open, which repairs it.
	for range 16 {
		if g.db, err = badger.Open(tuning(g.dir, key)); err == nil || !strings.Contains(err.Error(), "Create a new file") {
			break
		}
	}
	switch {
	case errors.Is(err, badger.ErrEncryptionKeyMismatch) && key == nil:
		return nil, errors.New("it is encrypted; name its key with --key-file")
	case errors.Is(err, badger.ErrEncryptionKeyMismatch):
		return nil, errors.New("it is not encrypted with this key; name the right one, or none. `reprise compact --new-key-file` changes a store's key")
	}
	return g, err
}

// close ends with an empty value log. Badger opens by cutting its last log at the first
// entry that is damaged, as if a crash had torn it, and so one bad bit would cost all the rest.
func (g *generation) close() error {
	err := g.db.Close()
	logs, _ := filepath.Glob(filepath.Join(escapeGlob(g.dir), "*.vlog"))
	if err != nil || len(logs) == 0 {
		return err
	}
	last, err := strconv.Atoi(strings.TrimSuffix(filepath.Base(logs[len(logs)-1]), ".vlog"))
	if err != nil {
		return err
	}
	const headerBytes = 20
	return os.WriteFile(filepath.Join(g.dir, fmt.Sprintf("%06d.vlog", last+1)), make([]byte, headerBytes), 0o600)
}

const (
	// A memtable is most of the memory that a growing store takes, and bounds a transaction.
	memtableBytes    = 16 << 20
	transactionBytes = memtableBytes * 15 / 100
	// A larger value goes to the value log, and takes no room in either.
	valueThreshold = 4 << 10
)

// tuning keeps memory flat as the store grows. Blocks come compressed, and every
// commit is synced.
func tuning(dir string, key []byte) badger.Options {
	o := badger.DefaultOptions(dir).
		WithSyncWrites(true).
		WithDetectConflicts(false).
		WithMemTableSize(memtableBytes).
		WithNumMemtables(2).
		WithNumCompactors(2).
		// With small memtables, the usual thresholds would compact the same keys too often.
		WithNumLevelZeroTables(10).
		WithNumLevelZeroTablesStall(30).
		WithBaseLevelSize(64 << 20).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithBloomFalsePositive(0.001).
		WithValueThreshold(valueThreshold).
		WithValueLogFileSize(256 << 20).
		WithMetricsEnabled(false).
		WithLogger(logger{})
	if key != nil { // without caches, Badger would decrypt at every look-up
		o = o.WithEncryptionKey(key).WithBlockCacheSize(16 << 20).WithIndexCacheSize(64 << 20)
	}
	return o
}

func (s *Store) openCurrent(key []byte) error {
	number := 1
	text, err := os.ReadFile(filepath.Join(s.dir, "CURRENT"))
	if err == nil {
		number, err = strconv.Atoi(strings.TrimSpace(string(text)))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the file CURRENT does not name a database: %w", err)
	}
	// Without the one that is named, the others may be all that is left.
	folders, _ := filepath.Glob(filepath.Join(escapeGlob(s.dir), "db.*"))
	own := filepath.Join(s.dir, fmt.Sprint("db.", number))
	if _, err := os.Stat(own); err != nil && (text != nil || len(folders) > 0) {
		return fmt.Errorf("its database is missing; restore a backup into an empty folder: %w", err)
	}
	// The folder may have been made by hand.
	if err := s.lock.Chmod(0o700); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if s.current, err = s.openGeneration(number, key); err != nil {
		s.current = nil
		return err
	}
	for _, folder := range folders {
		if folder != own { // a crash left it
			err = errors.Join(err, os.RemoveAll(folder))
		}
	}
	return err
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace

// A putter takes keys in their order, with values as they are stored.
type putter func(k, sealed []byte) error

// fill makes a generation out of what copy puts. After an error, nothing of it is left.
func (s *Store) fill(number int, key []byte, copy func(putter) error) (err error) {
	g, err := s.openGeneration(number, key)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, g.close()); err != nil {
			err = errors.Join(err, os.RemoveAll(g.dir))
		}
	}()
	writer, buffer := g.db.NewStreamWriter(), z.NewBuffer(8<<20, "fill")
	defer buffer.Release() //nolint:errcheck // it is plain memory
	if err := writer.Prepare(); err != nil {
		return err
	}
	write := func() error {
		defer buffer.Reset()
		if err := s.room(min(cmp.Or(s.reserve, leastReserve), leastReserve)); err != nil {
			return err
		}
		return writer.Write(buffer)
	}
	kv := &pb.KV{Version: 1}
	err = copy(func(k, sealed []byte) error {
		kv.Key, kv.Value = k, sealed
		if badger.KVToBuffer(kv, buffer); buffer.LenNoPadding() < 4<<20 {
			return nil
		}
		return write()
	})
	if err == nil {
		err = write()
	}
	if err != nil {
		writer.Cancel()
		return err
	}
	return writer.Flush()
}

// Progress is told how much of some work on the whole store is done, in bytes on disk.
type Progress func(done, total int64)

// export puts every key and its checked value.
func (s *Snapshot) export(ctx context.Context, progress Progress, put putter) error {
	var sealed []byte
	return s.everything(ctx, progress, func(item *badger.Item) (err error) {
		if sealed, err = item.ValueCopy(sealed); err == nil {
			_, err = unseal(item.Key(), sealed)
		}
		if err != nil {
			return err
		}
		return put(item.Key(), sealed)
	})
}

func (s *Snapshot) everything(ctx context.Context, progress Progress, visit func(*badger.Item) error) error {
	var done, told int64
	total := sizeOf(s.generation.dir)
	return s.scan(nil, nil, func(item *badger.Item) error {
		if done += item.EstimatedSize(); done-told > 4<<20 {
			if told = done; ctx.Err() != nil {
				return ctx.Err()
			}
			progress(min(done, total), total)
		}
		return visit(item)
	})
}

// Rewrite copies what is live into a new generation, and deletes the old one. Reads go
// on meanwhile, and writes wait. With a key file, that is the store's key from then on.
func (s *Store) Rewrite(ctx context.Context, newKeyFile string, progress Progress) error {
	key, err := readKey(newKeyFile)
	if err != nil {
		return err
	}
	old, err := s.replace(ctx, key, progress)
	if err != nil {
		return err
	}
	old.snapshots.Wait()
	return errors.Join(old.db.Close(), os.RemoveAll(old.dir), s.lock.Sync())
}

func (s *Store) replace(ctx context.Context, key []byte, progress Progress) (old *generation, err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	snapshot := s.Snapshot()
	defer snapshot.Close()
	if old = s.current; key == nil {
		key = old.key
	}
	if err := s.fill(old.number+1, key, func(put putter) error { return snapshot.export(ctx, progress, put) }); err != nil {
		return nil, err
	}
	next, err := s.openGeneration(old.number+1, key)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(filepath.Join(s.dir, fmt.Sprint("db.", old.number+1))))
	}
	if err := s.replaceFile("CURRENT", strconv.Itoa(next.number)); err != nil {
		// CURRENT may name either now, so neither may take another write.
		return nil, errors.Join(err, next.db.Close(), old.db.Close())
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.current = next
	return old, nil
}

// Reclaim has Badger give back the room of its logs that are mostly dead. It never does so unasked.
func (s *Store) Reclaim(ctx context.Context) (err error) {
	for err == nil && ctx.Err() == nil && s.Room() == nil {
		s.writing.RLock()
		err = s.current.db.RunValueLogGC(0.5)
		s.writing.RUnlock()
	}
	if errors.Is(err, badger.ErrNoRewrite) || errors.Is(err, badger.ErrRejected) {
		return nil
	}
	return err
}

// logger passes on what Badger cannot return, such as a failed compaction.
type logger struct{}

func (logger) Errorf(format string, args ...any) {
	slog.Error("store: " + strings.TrimSpace(fmt.Sprintf(format, args...)))
}
func (logger) Warningf(string, ...any) {}
func (logger) Infof(string, ...any)    {}
func (logger) Debugf(string, ...any)   {}
