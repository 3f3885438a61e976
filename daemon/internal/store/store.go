// Package store keeps every version of every record, and all else that the daemon
// must remember, in Badger. docs/store-format.md describes what is on disk.
package store

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// format is the version of the data folder that this release reads and writes.
const format = 1

// ErrBusy says that another process has the store open.
var ErrBusy = errors.New("in use by another reprise process; wait for it to end, or stop it")

// Options say how a store is opened.
type Options struct {
	// KeyFile holds the secret with which the store and its backups are encrypted, if they are.
	KeyFile string
	// Reserve is how many bytes of the disk no record may take. 0 picks an amount.
	Reserve int64
}

// A Store is an open data folder. It is safe for concurrent use.
type Store struct {
	// ID tells this store's commits from those of any other.
	ID string

	dir     string
	lock    *os.File
	reserve int64
	secret  []byte // of keyed hashes

	// writing is held for reading by each write, and for writing while the data is copied afresh.
	writing sync.RWMutex
	mutex   sync.Mutex // over current
	current *generation

	appending sync.Map // by source
	sieve     sieve
}

// Exists reports whether a folder holds a store.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "FORMAT"))
	return err == nil
}

// Open opens the store in a folder, and creates it if there is none.
func Open(dir string, o Options) (*Store, error) {
	s := &Store{dir: dir, reserve: o.Reserve}
	if err := s.open(o); err != nil {
		return nil, errors.Join(fmt.Errorf("the store %s: %w", dir, err), s.Close())
	}
	return s, nil
}

func (s *Store) open(o Options) error {
	key, err := readKey(o.KeyFile)
	if err != nil {
		return err
	}
	if err := s.lockFolder(); err != nil {
		return err
	}
	// The format comes before Badger, so that a newer store is left untouched.
	switch text, err := os.ReadFile(filepath.Join(s.dir, "FORMAT")); {
	case errors.Is(err, fs.ErrNotExist):
		entries, _ := os.ReadDir(s.dir)
		if err := s.mark(len(entries) == 0); err != nil {
			return err
		}
	case err != nil:
		return err
	default:
		if err := checkFormat(strings.TrimSpace(string(text))); err != nil {
			return err
		}
	}
	if err := s.openCurrent(key); err != nil {
		return err
	}
	return s.update(func(t *txn) error {
		var own identity
		_, err := t.getJSON(storeIDKey, &own)
		if err == nil && own.ID == "" {
			own.ID, own.Secret = rand.Text(), []byte(rand.Text())
			err = t.setJSON(storeIDKey, own)
		}
		s.ID, s.secret = own.ID, own.Secret
		return err
	})
}

// mark makes the folder a store's. It usually lies beside the pipeline's files, so if it
// holds nothing else, git is told to leave out the records and the admin token.
func (s *Store) mark(alone bool) error {
	if alone {
		if err := s.replaceFile(".gitignore", "*"); err != nil {
			return err
		}
	}
	return s.replaceFile("FORMAT", strconv.Itoa(format))
}

type identity struct {
	ID     string `json:"id"`
	Secret []byte `json:"secret"`
}

func checkFormat(found string) error {
	if found != strconv.Itoa(format) {
		return fmt.Errorf("it has format %.20q, and this release reads format %d; use the release that wrote it, or a later one", found, format)
	}
	return nil
}

func (s *Store) lockFolder() (err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	if s.lock, err = os.Open(s.dir); err != nil {
		return err
	}
	if err = syscall.Flock(int(s.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrBusy
	}
	return err
}

// replaceFile gives a small file of the data folder a line of text, atomically and durably.
func (s *Store) replaceFile(name, line string) error {
	file, err := os.OpenFile(filepath.Join(s.dir, name+".new"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return errors.Join(os.Rename(file.Name(), filepath.Join(s.dir, name)), s.lock.Sync())
}

// readKey returns the AES-256 key that a key file stands for, or nil if there is no file.
func readKey(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the key file cannot be read: %w", err)
	}
	secret := strings.TrimRight(string(text), "\r\n")
	if len(secret) < 32 {
		return nil, fmt.Errorf("the key file %s has fewer than 32 bytes; make one with `openssl rand -hex 32`", path)
	}
	key := sha256.Sum256([]byte(secret))
	return key[:], nil
}

// Secret returns the key of hashes that must not be guessed from their input. It lasts
// for as long as the store, and its backups, do.
func (s *Store) Secret() []byte { return s.secret }

// Close ends all use of the store.
func (s *Store) Close() (err error) {
	if s.current != nil {
		err = s.current.close()
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	return err
}
