package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"

	"github.com/zeebo/xxh3"

	"github.com/reprise-data/reprise/plugins/file/format"
	"github.com/reprise-data/reprise/plugins/file/store"
	"github.com/reprise-data/reprise/sdk"
)

// run is one call of Read.
type run struct {
	*source
	checkpoint
	out         sdk.Collector
	outErr      error // ends the run, unlike the failure of a file
	done, total int64 // bytes
}

func (r *run) key(f store.File) uint64 { return xxh3.HashString(r.Root + f.Name) }

func (r *run) forgetAllBut(files []store.File) {
	present := make(map[uint64]bool, len(files))
	for _, f := range files {
		present[r.key(f)] = true
	}
	maps.DeleteFunc(r.files, func(key uint64, _ position) bool { return !present[key] })
}

func (r *run) isChanged(f store.File) bool { return f.Stamp == 0 || f.Stamp != r.files[r.key(f)].stamp }

// changed returns the files that may have something new, and adds up their sizes.
func (r *run) changed(files []store.File) (changed []store.File) {
	for _, f := range files {
		if r.isChanged(f) {
			changed = append(changed, f)
			r.total += f.Size
		}
	}
	return changed
}

func (r *run) readFile(ctx context.Context, f store.File) error {
	read, err := r.settings.reader(f.Name)
	if err != nil {
		return err
	}
	// The files before it may have taken long. A bucket says by itself if that matters.
	if f.Tick != 0 || f.Stamp == 0 {
		if f, err = r.lookAgain(ctx, f); err != nil {
			return err
		}
	}
	for range 3 {
		if err = r.resume(ctx, f, read); !errors.Is(err, store.ErrChanged) {
			break
		}
		var gone error
		if f, gone = r.lookAgain(ctx, f); gone != nil {
			return gone
		}
	}
	r.done += f.Size
	r.out.Progress(r.done, max(r.done, r.total))
	if errors.Is(err, store.ErrChanged) {
		return sdk.Retryable(err)
	}
	return err
}

// lookAgain returns f itself if it is unchanged, so that its age is not lost.
func (r *run) lookAgain(ctx context.Context, f store.File) (store.File, error) {
	now, err := r.Stat(ctx, f.Name)
	if err != nil || now.Stamp == f.Stamp {
		return f, err
	}
	return now, nil
}

func (r *run) warn(ctx context.Context, f store.File, text string) {
	sdk.Warn(ctx, "%s: %s", r.Root+f.Name, text)
}

// resume sends the items of a file that lie beyond its position, and moves that.
func (r *run) resume(ctx context.Context, f store.File, read format.Reader) error {
	key, origin := r.key(f), r.Root+f.Name
	if f.Size < r.files[key].length {
		delete(r.files, key)
	}
	before := r.files[key]
	if before.stamp != 0 && f.Size == before.length {
		read = onlyHash
	}
	c := &content{ctx: ctx, store: r.Store, file: f, before: before, hasher: xxh3.New()}
	now := before
	checkpoint := func() []byte {
		r.files[key] = c.position(now)
		r.out.Progress(r.done+c.read, max(r.done+f.Size, r.total))
		return r.encode()
	}
	options := r.options
	options.Restart = before.restart
	options.Warn = func(text string) { r.warn(ctx, f, text) }

	sleepUntil(ctx, f.Changed.Add(f.Tick)) // or a change could slip by under the same stamp
	err := read(c.open, options, func(item format.Item) error {
		if c.rewritten {
			return store.ErrChanged
		}
		if item.End != 0 && item.End <= before.sent {
			return nil
		}
		if err := c.verify(); err != nil {
			return err
		}
		if item.Unfinished || item.End == 0 {
			if err := r.awaitQuiet(ctx, f); err != nil {
				return err
			}
		}
		if at := (sdk.Place{Origin: origin, Line: item.Line}); item.Reason == "" {
			r.outErr = r.out.Record(at, item.Text)
		} else {
			r.outErr = r.out.Reject(at, item.Text, item.Reason)
		}
		if r.outErr == nil && item.End != 0 {
			if now.sent = item.End; item.Restart {
				now.restart = item.End
			}
			r.outErr = r.out.Mark(checkpoint)
		}
		return r.outErr
	})
	if c.rewritten {
		delete(r.files, key)
		return store.ErrChanged
	}
	if err == nil {
		whole := c.position(now)
		whole.stamp = f.Stamp
		r.files[key] = whole
		r.outErr = r.out.Mark(r.encode)
		return nil
	}
	if now.sent != before.sent {
		r.files[key] = c.position(now)
	}
	if errors.Is(err, errGrowing) {
		return nil
	}
	return cmp.Or(c.failed, err)
}

// onlyHash is the reader for a file that may merely have been touched.
func onlyHash(open format.Open, _ format.Options, _ func(format.Item) error) error {
	stream, err := open()
	if err != nil {
		return err
	}
	defer stream.Close()
	_, err = io.Copy(io.Discard, stream)
	return err
}
