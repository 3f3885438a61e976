// Package http is a source that polls a JSON API, from settings alone.
package http

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
)

type source struct {
	Settings
	client *poll.Client
}

// state is the checkpoint.
type state struct {
	Cursor cursor `json:"cursor,omitzero"`
	Pass   pass   `json:"pass,omitzero"`
}

// pass is how far one walk over the pages has come.
type pass struct {
	Since string   `json:"since,omitzero"` // the value of {cursor}
	At    position `json:"at,omitzero"`
	// Back is set while the pages are read again, from the last to the first.
	Back      bool      `json:"back,omitzero"`
	Numbering numbering `json:"numbering,omitzero"`
	// Total is what each page has given for the number of records, or else zero.
	Total int64 `json:"total,omitzero"`
}

// Check reads the first page, and the child of its first record.
func (s *source) Check(ctx context.Context) error {
	if c := s.client; poll.Exposed(c.Home) && s.APIKey+s.Password+s.Token+s.ClientID != "" || c.OAuth != nil && poll.Exposed(c.OAuth.TokenURL) {
		sdk.Warn(ctx, "credentials are sent unencrypted; use https if the API has it")
	}
	page, err := s.list(s.Start).fetch(ctx, position{})
	if err != nil || len(page.records) == 0 {
		return err
	}
	if s.Cursor != "" {
		if err := s.see(&cursor{}, page); err != nil {
			return err
		}
	}
	if s.ChildURL != "" {
		_, err = s.withChild(ctx, page.records[0].JSON)
	}
	return err
}

func (s *source) Read(ctx context.Context, checkpoint []byte, out sdk.Collector) error {
	progress := poll.Resume[state](checkpoint, poll.Fingerprint(s.URL, s.Params, s.Body, s.Records, s.Paging, s.PageParam,
		s.FirstPage, s.Cursor, s.CursorFormat, s.Start, s.ChildURL, s.ChildField, s.ChildRecords), out)
	return progress.End(ctx, s.read(ctx, progress, out))
}

func (s *source) read(ctx context.Context, progress *poll.Progress[state], out sdk.Collector) error {
	st := &progress.State
	resumed := st.Pass != pass{}
	if !resumed {
		st.Pass.Since = s.since(&st.Cursor)
	}
	pages := s.list(st.Pass.Since)
	sent := map[uint64]bool{} // the hashes of pages
	for done := false; !done; resumed = false {
		at := st.Pass.At
		place := "page " + strconv.Itoa(at.Page+1) + " from " + s.client.Home.Host
		page, err := pages.fetch(ctx, at)
		if resumed && poll.Stale(err) && !errors.Is(err, poll.ErrPagingLoop) {
			st.Pass = pass{}
			return s.read(ctx, progress, out)
		}
		if err == nil {
			if hash := xxh3.Hash(page.data.Raw); !st.Pass.Back || !sent[hash] {
				sent[hash], err = true, s.send(ctx, place, page, out)
			}
		}
		if err != nil {
			if at == (position{}) && !st.Pass.Back {
				st.Pass = pass{}
			}
			return fmt.Errorf("page %d: %w", at.Page+1, err)
		}
		if s.Cursor != "" {
			if err := s.see(&st.Cursor, page); err != nil {
				sdk.Warn(ctx, "%v; such records do not move the cursor", err)
			}
		}
		if done = s.turn(ctx, st, pages, page); len(page.records) > 0 {
			if err := progress.Mark(); err != nil {
				return err
			}
		}
		out.Progress(at.Seen+int64(len(page.records)), page.total)
	}
	return nil
}

// turn moves the state past a page, and reports whether the pass has ended.
//
// When a record is deleted during a pass, or changes and moves to the end of the
// list, it may push another onto a numbered page that has been read. No cursor
// would bring that one again, and a snapshot would delete it; but a walk from
// back to front meets it. Only a steady total shows that nothing was deleted.
func (s *source) turn(ctx context.Context, st *state, pages *list, page *page) (done bool) {
	p := &st.Pass
	if p.At.Page == 0 {
		p.Total = page.total
	} else if p.Total != page.total {
		p.Total = 0
	}
	mayHaveShifted := st.Cursor.disturbed() || p.Total == 0 && (s.Cursor != "" || sdk.IsSnapshot(ctx))
	switch {
	case !p.Back && !page.last:
		p.Numbering.note(pages, p.At, page.next)
		p.At = page.next
		return false
	case p.At.Next != "" && (p.Back || p.Numbering.Known && mayHaveShifted):
		p.Back, pages.trail, pages.previous = true, poll.Trail{}, nil
		p.At = p.Numbering.before(pages, p.At)
		return false
	}
	st.Cursor.finish()
	*p = pass{}
	return true
}

func (s *source) send(ctx context.Context, origin string, page *page, out sdk.Collector) error {
	for i, part := range page.records {
		at := sdk.Place{Origin: origin, Line: int64(i + 1)}
		record, err := []byte(part.Raw), error(nil)
		if s.ChildURL != "" {
			record, err = s.withChild(ctx, part.JSON)
		}
		if unfit, ok := errors.AsType[unfitError](err); ok {
			err = out.Reject(at, part.Raw, string(unfit))
		} else if err == nil {
			err = out.Record(at, record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
