// Package source collects records from the files that match a pattern, and
// remembers how far it has read each.
//
// To resume, it reads a file from its start and passes over what it has sent.
// That proves that the start is unchanged, keeps all state of a format out of
// the checkpoint, and needs no stream that can seek.
package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zeebo/xxh3"

	"github.com/reprise-data/reprise/plugins/file/format"
	"github.com/reprise-data/reprise/plugins/file/store"
	"github.com/reprise-data/reprise/sdk"
)

// maxReported is how many unreadable files an error names.
const maxReported = 20

type source struct {
	settings Settings
	options  format.Options
	store.Location
}

// New returns the source that the settings describe.
func New(settings Settings) (sdk.Source, error) {
	options, err := settings.options()
	at, placeErr := store.Locate(settings.Path, settings.Access)
	if err := errors.Join(err, placeErr); err != nil {
		return nil, err
	}
	return &source{settings, options, at}, nil
}

// find returns the files in name order. If some could not be looked for, it
// returns the others and an error.
func (s *source) find(ctx context.Context) ([]store.File, error) {
	files, err := s.Find(ctx, s.Name)
	if err != nil {
		err = fmt.Errorf("looking for %s: %w", s.settings.Path, err)
	}
	// Excel keeps a file named so beside each workbook that is open.
	files = slices.DeleteFunc(files, func(f store.File) bool { return strings.HasPrefix(path.Base(f.Name), "~$") })
	slices.SortFunc(files, func(a, b store.File) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(files, func(a, b store.File) bool { return a.Name == b.Name }), err
}

func (s *source) noMatch() error {
	pattern := s.settings.Path
	if s.Root != "" {
		return sdk.Blame("path", "no file matches %q; for the files in a folder, end the path with /*", pattern)
	}
	if info, err := os.Stat(pattern); err == nil && info.IsDir() {
		return sdk.Blame("path", "%q is a folder; name the files in it, such as %q", pattern, filepath.Join(pattern, "*"))
	}
	folder, _ := doublestar.SplitPattern(pattern)
	if abs, err := filepath.Abs(folder); err == nil {
		folder = abs
	}
	return sdk.Blame("path", "no file matches %q; looked in %s", pattern, folder)
}

// Check asks whether there are files, and whether each has a format and can be
// opened. On a server, where that takes long, it opens only the first few.
func (s *source) Check(ctx context.Context) error {
	files, err := s.find(ctx)
	if err == nil && len(files) == 0 {
		return s.noMatch()
	}
	var failed failures
	for i, f := range files {
		_, err := s.settings.reader(f.Name)
		if err == nil && (s.Root == "" || i < 3) {
			err = s.checkFile(ctx, f.Name)
		}
		failed.add(s.Root+f.Name, err)
	}
	return errors.Join(err, failed.err())
}

func (s *source) checkFile(ctx context.Context, name string) error {
	f, err := s.Stat(ctx, name)
	if err != nil {
		return err
	}
	stream, err := s.Open(ctx, f)
	if err != nil {
		return err
	}
	return stream.Close()
}

func (s *source) Read(ctx context.Context, saved []byte, out sdk.Collector) error {
	before, err := decodeCheckpoint(saved)
	if err != nil {
		return err
	}
	files, findErr := s.find(ctx)
	r := &run{source: s, out: out, checkpoint: s.start(before)}
	switch {
	case len(files) == 0 && findErr != nil:
		return findErr
	case len(files) == 0 && r.pattern != before.pattern:
		return s.noMatch()
	case findErr == nil:
		r.forgetAllBut(files)
	}

	var failed failures
	for _, f := range r.changed(files) {
		err := r.readFile(ctx, f)
		if r.outErr != nil {
			return r.outErr
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		failed.add(s.Root+f.Name, err)
		// The store is down. Going on would also take files out of their order.
		if sdk.IsRetryable(err) {
			break
		}
	}
	if r.pattern != before.pattern || r.reading != before.reading || !maps.Equal(r.files, before.files) {
		if err := out.Commit(r.encode()); err != nil {
			return err
		}
	}
	if err := errors.Join(findErr, failed.err()); err != nil || !sdk.IsSnapshot(ctx) {
		return err
	}
	return r.vouch(ctx, files)
}

// start returns the checkpoint to go on from. Other settings may find other
// records in the same files, so they start over.
func (s *source) start(before checkpoint) checkpoint {
	now := checkpoint{xxh3.HashString(s.settings.Path), s.settings.fingerprint(), maps.Clone(before.files)}
	if now.reading != before.reading {
		clear(now.files)
	}
	return now
}

// failures gathers the files that cannot be read.
type failures []error

// add leaves out a file that has been taken away since it was listed.
func (f *failures) add(name string, err error) {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return
	}
	var withName *fs.PathError
	if errors.As(err, &withName) {
		err = withName.Err
	}
	*f = append(*f, fmt.Errorf("cannot read %s: %w", name, err))
}

func (f failures) err() error {
	if len(f) > maxReported {
		f = append(f[:maxReported], fmt.Errorf("%d more files cannot be read", len(f)-maxReported))
	}
	return errors.Join(f...)
}
