package store

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pkg/sftp"

	"github.com/reprise-data/reprise/sdk"
)

// transferBytes is how much is asked for or sent at once, in packets that do not
// wait for each other's answers.
const transferBytes = 1 << 20

// remote is the folders of an SFTP server.
type remote struct {
	folders
	*server
}

func newSFTP(host string, access Access) (Store, error) {
	s, err := newServer(host, access)
	return remote{folders{s}, s}, err
}

func (r remote) Find(ctx context.Context, pattern string) ([]File, error) {
	info, err := r.stat(ctx, pattern)
	if err == nil && !info.IsDir() { // even if it has brackets
		return statAll(ctx, r, pattern), nil
	}
	if _, answered := errors.AsType[*fs.PathError](err); err != nil && !answered {
		return nil, err
	}
	base, rest := doublestar.SplitPattern(path.Clean(pattern))
	tree := &remoteTree{ctx, r.server, base, map[string]fs.FileInfo{}}
	names, err := glob(func(options ...doublestar.GlobOption) ([]string, error) {
		return doublestar.Glob(tree, rest, options...)
	})
	var files []File
	for _, name := range names {
		if info := tree.listed[name]; info != nil && info.Mode().IsRegular() {
			files = append(files, remoteFile(path.Join(base, name), info))
		} else {
			files = append(files, statAll(ctx, r, path.Join(base, name))...)
		}
	}
	return files, err
}

// remoteTree is as much of an fs.FS as a glob needs.
type remoteTree struct {
	ctx    context.Context
	server *server
	base   string
	listed map[string]fs.FileInfo // spares a request for each file
}

func (t *remoteTree) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

func (t *remoteTree) Stat(name string) (fs.FileInfo, error) {
	return t.server.stat(t.ctx, path.Join(t.base, name))
}

func (t *remoteTree) ReadDir(dir string) ([]fs.DirEntry, error) {
	infos, err := t.server.entries(t.ctx, path.Join(t.base, dir))
	entries := make([]fs.DirEntry, len(infos))
	for i, info := range infos {
		entries[i], t.listed[path.Join(dir, info.Name())] = fs.FileInfoToDirEntry(info), info
	}
	return entries, err
}

func (r remote) Stat(ctx context.Context, name string) (File, error) {
	info, err := r.stat(ctx, name)
	if err != nil {
		return File{}, err
	}
	if !info.Mode().IsRegular() {
		return File{}, errIrregular
	}
	return remoteFile(name, info), nil
}

// remoteFile has only whole seconds to go by.
func remoteFile(name string, info fs.FileInfo) File {
	changed := info.ModTime()
	return File{Name: name, Size: info.Size(), Stamp: stamp(info.Size(), changed.Unix()), Changed: notAfterNow(changed), Tick: 1020 * time.Millisecond}
}

func (r remote) Open(ctx context.Context, file File) (Stream, error) {
	f, err := r.open(ctx, file.Name, os.O_RDONLY)
	if err != nil {
		return Stream{}, err
	}
	return Stream{ReadCloser: struct {
		io.Reader
		io.Closer
	}{bufio.NewReaderSize(f, int(min(max(file.Size, 4096), transferBytes))), f}}, nil
}

func (r remote) CheckFolder(ctx context.Context, dir string) error {
	_, err := r.nearestFolder(ctx, dir)
	return err
}

// at names the file in the server's own errors, which do not.
func (s *server) at(ctx context.Context, op, name string, step func(*connection) error) error {
	var failed bool
	err := s.do(ctx, func(c *connection) error {
		err := step(c)
		failed = err != nil
		return err
	})
	if failed && !sdk.IsRetryable(err) && ctx.Err() == nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return err
}

func (s *server) stat(ctx context.Context, name string) (info fs.FileInfo, err error) {
	err = s.at(ctx, "stat", name, func(c *connection) error { info, err = c.Stat(name); return err })
	return info, err
}

func (s *server) entries(ctx context.Context, dir string) (infos []fs.FileInfo, err error) {
	err = s.at(ctx, "list", dir, func(c *connection) error { infos, err = c.ReadDir(dir); return err })
	return infos, err
}

func (s *server) readDir(ctx context.Context, dir string) ([]string, error) {
	infos, err := s.entries(ctx, dir)
	names := make([]string, len(infos))
	for i, info := range infos {
		names[i] = info.Name()
	}
	return names, err
}

func (s *server) makeDir(ctx context.Context, dir string) error {
	if _, err := s.stat(ctx, dir); !errors.Is(err, fs.ErrNotExist) || dir == path.Dir(dir) {
		return err
	}
	if err := s.makeDir(ctx, path.Dir(dir)); err != nil {
		return err
	}
	err := s.at(ctx, "mkdir", dir, func(c *connection) error { return c.Mkdir(dir) })
	if err != nil && s.has(ctx, dir) {
		return nil
	}
	return err
}

func (s *server) has(ctx context.Context, name string) bool {
	_, err := s.stat(ctx, name)
	return err == nil
}

func (s *server) remove(ctx context.Context, name string) error {
	return s.at(ctx, "remove", name, func(c *connection) error { return c.Remove(name) })
}

// rename is the protocol's own, which must fail if the name is taken. It has no
// code to say so.
func (s *server) rename(ctx context.Context, from, to string) error {
	err := s.at(ctx, "rename to", to, func(c *connection) error { return c.Rename(from, to) })
	if err != nil && !sdk.IsRetryable(err) && s.has(ctx, to) {
		return &fs.PathError{Op: "create", Path: to, Err: fs.ErrExist}
	}
	return err
}

func (s *server) create(ctx context.Context, name string) (diskFile, error) {
	return s.open(ctx, name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
}

func (s *server) open(ctx context.Context, name string, flags int) (*handle, error) {
	h := &handle{ctx: ctx}
	return h, s.at(ctx, "open", name, func(c *connection) (err error) {
		h.connection = c
		h.file, err = c.OpenFile(name, flags)
		return err
	})
}

// handle is an open file, whose every step is timed.
type handle struct {
	ctx        context.Context
	connection *connection
	file       *sftp.File
}

func (h *handle) Read(p []byte) (n int, err error) {
	var ended bool
	err = h.connection.do(h.ctx, func() error {
		n, err = h.file.Read(p[:min(len(p), transferBytes)])
		if ended = err == io.EOF; ended { //nolint:errorlint // a wrapped one is a broken connection
			return nil
		}
		return err
	})
	if ended {
		return n, io.EOF
	}
	return n, err
}

func (h *handle) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		err = h.connection.do(h.ctx, func() error {
			sent, err := h.file.Write(p[n:min(len(p), n+transferBytes)])
			n += sent
			return err
		})
	}
	return n, err
}

// Sync does nothing on a server that has no call for it.
func (h *handle) Sync() error {
	err := h.connection.do(h.ctx, h.file.Sync)
	if status, ok := errors.AsType[*sftp.StatusError](err); ok && status.FxCode() == sftp.ErrSSHFxOpUnsupported {
		return nil
	}
	return err
}

// Close frees the server's handle even after the context has ended.
func (h *handle) Close() error {
	ctx := h.ctx
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	return h.connection.do(ctx, h.file.Close)
}
