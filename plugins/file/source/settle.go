package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reprise-data/reprise/plugins/file/store"
	"github.com/reprise-data/reprise/sdk"
)

// errGrowing ends the read of a file before a line that is still being written.
var errGrowing = errors.New("the file is still being written")

func sleepUntil(ctx context.Context, t time.Time) {
	if wait := time.Until(t); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

func (r *run) sleepUntilSettled(ctx context.Context, f store.File) {
	sleepUntil(ctx, f.Changed.Add(f.Tick+r.settings.Settle))
}

// awaitQuiet fails with errGrowing unless the file is left alone for long enough
// that its last line can be taken as whole.
func (r *run) awaitQuiet(ctx context.Context, f store.File) error {
	if f.Tick == 0 {
		return nil
	}
	r.sleepUntilSettled(ctx, f)
	// In this order, or a writer could add to it and close it between the two.
	if f.IsBeingWritten() {
		r.warn(ctx, f, "its last line waits, since a program has the file open for writing")
		return errGrowing
	}
	now, err := r.lookAgain(ctx, f)
	if err == nil && now.Stamp != f.Stamp {
		return errGrowing
	}
	return cmp.Or(ctx.Err(), err)
}

// vouch tells a snapshot if the files that were read may be only a part of what
// is on its way. Text that breaks off at a line end does not show it by itself.
func (r *run) vouch(ctx context.Context, read []store.File) error {
	for _, f := range read {
		r.sleepUntilSettled(ctx, f)
	}
	if i := slices.IndexFunc(read, store.File.IsBeingWritten); i >= 0 {
		sdk.Missed(ctx, "%s may not be whole, since a program has it open for writing", r.Root+read[i].Name)
		return nil
	}
	now, err := r.find(ctx)
	if i := slices.IndexFunc(now, r.isChanged); i >= 0 {
		sdk.Missed(ctx, "%s may not be whole, since it changed during the read", r.Root+now[i].Name)
	}
	return cmp.Or(ctx.Err(), err)
}
