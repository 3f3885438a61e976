package duckdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// scratchMark follows the file's name in the names of the temporary files and
// folders beside it.
const scratchMark = ".reprise-tmp-"

// busyWait is how long one call waits for another process to close the file.
var busyWait = 3 * time.Second

// longestHold is how long sessions may pass the file on before others get a chance at it.
var longestHold = time.Second

// turn is held while a file is open. The system's file locks belong to the
// whole process, so they cannot keep our own instances apart.
var turn = make(chan struct{}, 1)

// A file is used by one session at a time, and stays attached while another waits for it.
// Attaching and detaching take longer the more tables there are, so to do both for each
// table would be quadratic.
type file struct {
	path    string
	waiting atomic.Int64

	use      sync.Mutex
	attached time.Time // zero if it is not
}

// take waits for the file, and attaches it if need be. If it succeeds, the caller calls pass.
func (f *file) take(ctx context.Context, c *conn) error {
	deadline := time.Now().Add(busyWait)
	f.waiting.Add(1)
	f.use.Lock()
	if f.waiting.Add(-1); !f.attached.IsZero() {
		return nil
	}
	err := hold(ctx, deadline, func() error {
		if missing(f.path) {
			if err := create(ctx, c, f.path); err != nil {
				return err
			}
		}
		return attach(ctx, c, f.path)
	})
	if err != nil {
		f.use.Unlock()
		return err
	}
	f.attached = time.Now()
	return nil
}

// pass leaves the file to the next session, or detaches it.
func (f *file) pass(c *conn) error {
	defer f.use.Unlock()
	if f.waiting.Load() > 0 && time.Since(f.attached) < longestHold {
		return nil
	}
	defer letGo()
	f.attached = time.Time{}
	return detach(c)
}

// hold takes the turn and calls open until the file is not busy. If it
// succeeds, the caller calls letGo once it has closed the file.
func hold(ctx context.Context, deadline time.Time, open func() error) error {
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	err := open()
	for errors.Is(err, errBusy) && time.Now().Before(deadline) {
		select {
		case <-time.After(20 * time.Millisecond):
			err = open()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil {
		letGo()
	}
	return err
}

func letGo() { <-turn }

// attach opens a database file on c. ATTACH takes no parameters.
func attach(ctx context.Context, c *conn, path string) error {
	return c.exec(ctx, "ATTACH '"+strings.ReplaceAll(path, "'", "''")+"' AS "+catalog+" (TYPE duckdb)")
}

// detach moves the write-ahead log into the file and closes it.
func detach(c *conn) error { return c.exec(context.Background(), "DETACH "+catalog) }

// missing reports whether there is no database at path yet.
func missing(path string) bool {
	info, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0
}

// create makes an empty database that appears whole: DuckDB writes a new file's
// headers in place, and a kill in between would leave one that never opens.
func create(ctx context.Context, c *conn, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	draft := path + scratchMark + rand.Text()
	defer os.Remove(draft)
	if err := attach(ctx, c, draft); err != nil {
		return err
	}
	if err := detach(c); err != nil || !missing(path) {
		return err
	}
	// The log of a database that was removed must not be replayed into this one.
	if err := os.Remove(path + ".wal"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Unlike a rename, a link cannot replace what another process has just made.
	if err := os.Link(draft, path); err == nil || !missing(path) {
		return nil
	}
	return os.Rename(draft, path)
}

// sweep removes what killed processes left beside the file. Recent entries may
// belong to a living one.
func sweep(path string) {
	folder, name := filepath.Split(path)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), name+scratchMark) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
			os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
}

// Check opens the file if there is one, and tries the folder, which takes the
// write-ahead log. It leaves nothing behind.
func (d *dialect) Check(ctx context.Context) error {
	s, err := d.Connect(ctx)
	if err != nil {
		return err
	}
	_, err = s.Describe(ctx, d.State("check"))
	if err := errors.Join(err, s.Close()); err != nil {
		return err
	}
	for folder := filepath.Dir(d.path); ; folder = filepath.Dir(folder) {
		probe, err := os.CreateTemp(folder, filepath.Base(d.path)+scratchMark+"*")
		if err == nil {
			return errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
		if !errors.Is(err, fs.ErrNotExist) || folder == filepath.Dir(folder) {
			return fmt.Errorf("cannot write to the folder of %s: %w", d.path, err)
		}
	}
}
