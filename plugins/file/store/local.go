package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const syncBytes = 4 << 20

// local is this machine's folders.
type local struct{ folders }

func newLocal() Store { return local{folders{localDisk{}}} }

func (local) Close() error { return nil }

func (l local) Find(ctx context.Context, pattern string) ([]File, error) {
	if info, err := os.Stat(pattern); err == nil && !info.IsDir() { // even if it has brackets
		return statAll(ctx, l, filepath.Clean(pattern)), nil
	}
	names, err := glob(func(options ...doublestar.GlobOption) ([]string, error) {
		return doublestar.FilepathGlob(pattern, options...)
	})
	return statAll(ctx, l, names...), err
}

// glob returns the names that can be found, and an error if there may be more.
func glob(find func(...doublestar.GlobOption) ([]string, error)) ([]string, error) {
	options := []doublestar.GlobOption{doublestar.WithFilesOnly(), doublestar.WithNoHidden()}
	names, err := find(append(options, doublestar.WithFailOnIOErrors())...)
	if errors.Is(err, fs.ErrPermission) {
		names, _ = find(options...) // can only repeat err
	}
	return names, err
}

func statAll(ctx context.Context, s Store, names ...string) []File {
	files := make([]File, len(names))
	for i, name := range names {
		files[i], _ = s.Stat(ctx, name) // a failure leaves the stamp zero
		files[i].Name = name
	}
	return files
}

var errIrregular = errors.New("it is not a regular file")

func (local) Stat(_ context.Context, name string) (File, error) {
	var info unix.Stat_t
	if err := unix.Stat(name, &info); err != nil {
		if target, notLink := os.Readlink(name); notLink == nil && errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("it is a link to %s, which does not exist", target)
		}
		return File{}, err
	}
	if info.Mode&unix.S_IFMT != unix.S_IFREG {
		return File{}, errIrregular
	}
	tick := 20 * time.Millisecond // of the kernel's coarse clock, and then some
	if info.Ctim.Nsec == 0 {
		tick = 2 * time.Second // of the coarsest file systems
	}
	return File{
		Name: name,
		Size: info.Size,
		// The change time gives away a rewrite that kept the size and the modification time.
		Stamp:   stamp(info.Size, info.Mtim.Nano(), info.Ctim.Nano()),
		Changed: notAfterNow(time.Unix(info.Ctim.Unix())),
		Tick:    tick,
		local:   true,
	}, nil
}

func (local) Open(_ context.Context, file File) (Stream, error) {
	f, err := os.Open(file.Name)
	if err != nil {
		return Stream{}, err
	}
	info, err := f.Stat()
	if err != nil {
		f.Close()
		return Stream{}, err
	}
	return Stream{ReadCloser: f, At: unchanged{f, info}}, nil
}

// unchanged reads a file for as long as nothing writes to it.
type unchanged struct {
	file   *os.File
	opened fs.FileInfo
}

func (u unchanged) ReadAt(p []byte, offset int64) (int, error) {
	n, err := u.file.ReadAt(p, offset)
	if now, err := u.file.Stat(); err != nil || now.Size() != u.opened.Size() || !now.ModTime().Equal(u.opened.ModTime()) {
		return 0, ErrChanged
	}
	return n, err
}

func (l local) CheckFolder(ctx context.Context, dir string) error {
	dir, err := l.nearestFolder(ctx, dir)
	if err != nil {
		return err
	}
	if err := unix.Access(dir, unix.W_OK|unix.X_OK); err != nil {
		return fmt.Errorf("cannot write to %s: %w", dir, err)
	}
	return nil
}

type localDisk struct{}

func (localDisk) stat(_ context.Context, name string) (fs.FileInfo, error) { return os.Stat(name) }
func (localDisk) remove(_ context.Context, name string) error              { return os.Remove(name) }

func (localDisk) readDir(_ context.Context, dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

// makeDir is os.MkdirAll for folders that must survive a loss of power.
func (d localDisk) makeDir(ctx context.Context, dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if parent != dir {
		if err := d.makeDir(ctx, parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(parent)
}

func (localDisk) create(_ context.Context, name string) (diskFile, error) {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	file := &localFile{File: f}
	file.syncing.SetLimit(1)
	return file, err
}

// rename takes a lock beside the file, as many file systems have neither links
// nor a rename that refuses to replace.
func (localDisk) rename(_ context.Context, from, to string) error {
	lock, err := os.OpenFile(filepath.Join(filepath.Dir(from), "lock"), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer lock.Close()
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(lock.Fd()), unix.LOCK_EX)
	}
	if err != nil {
		return fmt.Errorf("locking %s: %w", lock.Name(), err)
	}
	if _, err := os.Lstat(to); err == nil {
		return &fs.PathError{Op: "create", Path: to, Err: fs.ErrExist}
	}
	err = os.Rename(from, to)
	if errors.Is(err, unix.EXDEV) {
		return fmt.Errorf("%s is not on the same file system as %s: mount or link the destination's whole folder instead", filepath.Dir(to), filepath.Dir(from))
	}
	if err != nil {
		return err
	}
	return syncDir(filepath.Dir(to))
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// A localFile is synced in the background while it grows, so that the last sync has little
// to wait for. Only starting the write-back would leave the data in the disk's cache.
type localFile struct {
	*os.File
	unsynced int
	syncing  errgroup.Group // it keeps a failure, which the system reports only once
}

func (f *localFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	if f.unsynced += n; f.unsynced >= syncBytes && f.syncing.TryGo(f.File.Sync) {
		f.unsynced = 0
	}
	return n, err
}

func (f *localFile) Sync() error { return errors.Join(f.syncing.Wait(), f.File.Sync()) }
