package store

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"filippo.io/age"
	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"
)

// A backup is a line that names its format, then a compressed and perhaps encrypted
// stream of every key and value, an empty key, and a hash of them all.
const (
	// BackupMagic is how every backup starts.
	BackupMagic = "reprise backup "
	// maxEntryBytes is more than any key or value takes, so that damage cannot ask for more memory.
	maxEntryBytes = 256 << 20
)

// The key is random already, so there is nothing to gain from stretching it.
const workFactor = 10

// Backup writes the whole store, as of one moment. It is encrypted if the store is.
func (s *Store) Backup(ctx context.Context, w io.Writer, progress Progress) (err error) {
	snapshot := s.Snapshot()
	defer snapshot.Close()
	key := snapshot.generation.key
	if _, err := fmt.Fprintf(w, "%s%d %s\n", BackupMagic, format, protection(key)); err != nil {
		return err
	}
	end := func() error { return nil }
	if key != nil {
		recipient, err := age.NewScryptRecipient(hex.EncodeToString(key))
		if err != nil {
			return err
		}
		recipient.SetWorkFactor(workFactor)
		encrypted, err := age.Encrypt(w, recipient)
		if err != nil {
			return err
		}
		w, end = encrypted, encrypted.Close
	}
	compressed, hash := s2.NewWriter(w), xxh3.New()
	var entry []byte
	put := func(k, sealed []byte) error {
		entry = append(binary.AppendUvarint(binary.AppendUvarint(entry[:0], uint64(len(k))), uint64(len(sealed))), k...)
		entry = append(entry, sealed...)
		_, _ = hash.Write(entry) // it cannot fail
		_, err := compressed.Write(entry)
		return err
	}
	if err = snapshot.export(ctx, progress, put); err == nil {
		err = put(nil, nil)
	}
	if err == nil {
		_, err = compressed.Write(hash.Sum(nil))
	}
	if err := errors.Join(err, compressed.Close()); err != nil {
		return err
	}
	return end()
}

func protection(key []byte) string {
	if key != nil {
		return "encrypted"
	}
	return "plain"
}

// ErrNotEmpty says that a restore would overwrite something.
var ErrNotEmpty = errors.New("a backup is restored only into an empty folder; move this one away, or name another with --data")

// Restore makes a store out of a backup, with a new ID, since its tables may be ahead of
// it. After an error the folder is as it was.
func Restore(ctx context.Context, dir string, o Options, backup io.Reader) (err error) {
	key, err := readKey(o.KeyFile)
	if err != nil {
		return err
	}
	_, absent := os.Stat(dir)
	s := &Store{dir: dir, reserve: o.Reserve}
	defer s.Close()
	if err := s.lockFolder(); err != nil {
		return err
	}
	// The database is made under a name that Open never takes, so a crash leaves no half store.
	const making = 0
	partial := filepath.Join(dir, fmt.Sprint("db.", making))
	if entries, err := os.ReadDir(dir); err != nil || slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return e.Name() != filepath.Base(partial) && e.Name() != "lost+found"
	}) {
		return errors.Join(err, fmt.Errorf("%s holds files: %w", dir, ErrNotEmpty))
	}
	if err = os.RemoveAll(partial); err == nil {
		err = s.fill(making, key, func(put putter) error { return readBackup(ctx, backup, key, renewID(put)) })
	}
	if err != nil && absent != nil {
		return errors.Join(err, os.Remove(dir))
	}
	if err == nil {
		err = os.Rename(partial, filepath.Join(dir, "db.1"))
	}
	if err != nil {
		return err
	}
	return s.mark(true)
}

func renewID(put putter) putter {
	return func(k, sealed []byte) error {
		if !bytes.Equal(k, storeIDKey) {
			return put(k, sealed)
		}
		var own identity
		if err := json.Unmarshal(sealed[:len(sealed)-checksumBytes], &own); err != nil {
			return err
		}
		own.ID = rand.Text()
		data, err := json.Marshal(own)
		return errors.Join(err, put(k, seal(k, data)))
	}
}

func readBackup(ctx context.Context, backup io.Reader, key []byte, put putter) error {
	body, err := openBackup(bufio.NewReaderSize(backup, 64<<10), key)
	if err != nil {
		return err
	}
	broken := func(cause error) error {
		return fmt.Errorf("the backup is damaged or cut short (%w); nothing was restored", cause)
	}
	in, hash := bufio.NewReaderSize(s2.NewReader(body), 1<<20), xxh3.New()
	var entry, last []byte
	for ctx.Err() == nil {
		keySize, errKey := binary.ReadUvarint(in)
		valueSize, errValue := binary.ReadUvarint(in)
		if err := cmp.Or(errKey, errValue); err != nil {
			return broken(err)
		}
		if keySize > 65000 || valueSize > maxEntryBytes {
			return broken(errors.New("an entry is too large"))
		}
		head := binary.AppendUvarint(binary.AppendUvarint(entry[:0], keySize), valueSize)
		entry = slices.Grow(head, int(keySize+valueSize))[:len(head)+int(keySize+valueSize)]
		if _, err := io.ReadFull(in, entry[len(head):]); err != nil {
			return broken(err)
		}
		_, _ = hash.Write(entry) // it cannot fail
		k, sealed := entry[len(head):][:keySize], entry[len(head):][keySize:]
		if keySize == 0 {
			if rest, err := io.ReadAll(io.LimitReader(in, 64)); err != nil || !bytes.Equal(rest, hash.Sum(nil)) {
				return broken(cmp.Or(err, errors.New("its checksum does not match")))
			}
			return nil
		}
		if _, err := unseal(k, sealed); err != nil || bytes.Compare(last, k) >= 0 {
			return broken(errors.New("an entry does not match its checksum or its place"))
		}
		if err := put(k, sealed); err != nil {
			return err
		}
		last = append(last[:0], k...)
	}
	return ctx.Err()
}

// openBackup reads the first line, and returns what follows, decrypted.
func openBackup(in *bufio.Reader, key []byte) (io.Reader, error) {
	line, _ := in.ReadSlice('\n') // a line that does not end is not ours either
	rest, ours := strings.CutPrefix(string(line), BackupMagic)
	version, protected, _ := strings.Cut(rest, " ")
	if !ours {
		return nil, errors.New("this is not a backup that `reprise backup` has written")
	}
	if err := checkFormat(version); err != nil {
		return nil, fmt.Errorf("the backup: %w", err)
	}
	switch {
	case protected == "plain\n":
		return in, nil
	case protected != "encrypted\n":
		return nil, errors.New("the backup is damaged in its first line; nothing was restored")
	case key == nil:
		return nil, errors.New("the backup is encrypted; name its key with --key-file")
	}
	identity, err := age.NewScryptIdentity(hex.EncodeToString(key))
	if err != nil {
		return nil, err
	}
	identity.SetMaxWorkFactor(workFactor)
	body, err := age.Decrypt(in, identity)
	if err != nil {
		return nil, fmt.Errorf("the backup was encrypted with another key, or is damaged: %w", err)
	}
	return body, nil
}
