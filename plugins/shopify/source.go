// Package shopify is a source that reads a store through the GraphQL Admin API.
package shopify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
)

// restartAfter keeps a search under Shopify's limit of 25,000 objects.
const restartAfter = 20_000

type source struct {
	Settings
	start time.Time
	api   *api
}

// state is the checkpoint.
type state struct {
	Cursor poll.Cursor `json:"cursor,omitzero"`
	Search search      `json:"search,omitzero"`
}

// search is how far the pages of one filter have been read.
type search struct {
	Filter string `json:"filter,omitzero"`
	After  string `json:"after,omitzero"`
	Seen   int    `json:"seen,omitzero"`
}

type scopes []string

// allow reports whether a read scope is granted. The right to write includes it.
func (s scopes) allow(scope string) bool {
	return slices.Contains(s, scope) || slices.Contains(s, strings.Replace(scope, "read_", "write_", 1))
}

// prepare fits the resource to the app's scopes, and warns of what they hide.
func (s *source) prepare(ctx context.Context) (r resource, allOrders bool, err error) {
	reply, err := s.api.ask(ctx, "{ currentAppInstallation { accessScopes { handle } } }", variables{})
	if err != nil {
		return r, false, err
	}
	var granted scopes
	for _, scope := range reply.Body.Find("data.currentAppInstallation.accessScopes").Parts() {
		granted = append(granted, scope.Find("handle").Text())
	}
	if r = s.describe(granted); !granted.allow(r.scope) {
		return r, false, sdk.Blame("resource", "the app lacks the scope %s; add it to the app, and approve that in the store", r.scope)
	}
	if s.Resource != "orders" {
		return r, false, nil
	}
	if allOrders = granted.allow("read_all_orders"); !allOrders {
		sdk.Missed(ctx, "the app lacks the scope read_all_orders, so Shopify hides orders older than 60 days, and changes to them; once it is granted, they are read")
	}
	if !granted.allow("read_customers") {
		sdk.Warn(ctx, "the app lacks the scope read_customers, so orders have no customer")
	}
	if !granted.allow("read_products") {
		sdk.Warn(ctx, "the app lacks the scope read_products, so order lines have no product or variant")
	}
	return r, allOrders, nil
}

// Check reads the scopes and one record.
func (s *source) Check(ctx context.Context) error {
	r, _, err := s.prepare(ctx)
	if err == nil {
		_, err = s.api.ask(ctx, r.query(), variables{First: 1})
	}
	return err
}

func (s *source) Read(ctx context.Context, checkpoint []byte, out sdk.Collector) error {
	r, allOrders, err := s.prepare(ctx)
	if err != nil {
		return err
	}
	progress := poll.Resume[state](checkpoint, poll.Fingerprint(s.Shop, r.query(), s.Start, allOrders), out)
	return progress.End(ctx, s.read(ctx, &r, progress, out))
}

func (s *source) read(ctx context.Context, r *resource, progress *poll.Progress[state], out sdk.Collector) error {
	st := &progress.State
	resumed := st.Search.After != ""
	if from := st.Cursor.From(s.start, s.Overlap); st.Search == (search{}) && !from.IsZero() {
		st.Search.Filter = changedSince(from)
	}
	query := r.query()
	var trail poll.Trail
	for done := int64(0); ; resumed = false {
		at := st.Search
		reply, err := s.api.ask(ctx, query, variables{First: s.PageSize, After: at.After, Filter: at.Filter})
		if resumed && poll.Stale(err) {
			st.Search = search{Filter: at.Filter}
			continue
		}
		if err != nil {
			return err
		}
		page, err := readConnection(reply.Body.Find("data.list"))
		if err != nil {
			return err
		}
		if r.timed {
			st.Cursor.Begin(reply.Time)
		}
		oldest, err := s.send(ctx, r, page, &st.Cursor, out)
		if err != nil {
			return err
		}
		restart := ""
		if at.Seen >= restartAfter {
			restart = r.restart(page, oldest, st.Cursor.Began)
		}
		switch {
		case page.next == "":
			st.Cursor.Finish()
			st.Search = search{}
		case restart != "" && restart != at.Filter:
			st.Search, trail = search{Filter: restart}, poll.Trail{}
		default:
			if err := trail.Step(at.After, page.next, len(page.nodes)); err != nil {
				return fmt.Errorf("the %s: %w", s.Resource, err)
			}
			st.Search.After, st.Search.Seen = page.next, at.Seen+len(page.nodes)
		}
		if len(page.nodes) > 0 {
			if err := progress.Mark(); err != nil {
				return err
			}
		}
		done += int64(len(page.nodes))
		if out.Progress(done, 0); page.next == "" {
			return nil
		}
	}
}

// send sends a page's records, and returns when the oldest of them last changed.
func (s *source) send(ctx context.Context, r *resource, page connection, cursor *poll.Cursor, out sdk.Collector) (oldest time.Time, err error) {
	at := sdk.Place{Origin: s.Resource + " of " + s.Shop}
	var record []byte
	for _, part := range page.nodes {
		node := part.Split()
		switch record, err = s.api.appendObject(ctx, record[:0], node, &r.shape); {
		case errors.Is(err, errGone):
			continue
		case errors.Is(err, errTooLarge):
			err = out.Reject(at, node.Raw, errTooLarge.Error())
		case err == nil:
			err = out.Record(at, record)
		}
		if err != nil {
			return oldest, err
		}
		if changed, err := time.Parse(time.RFC3339, node.Find("updatedAt").Text()); err == nil && r.timed {
			if cursor.See(changed); oldest.IsZero() || changed.Before(oldest) {
				oldest = changed
			}
		}
	}
	return oldest, nil
}

// restart returns a filter for this page and all that follows it, if there is one.
func (r *resource) restart(page connection, oldest, began time.Time) string {
	// A record that has just been edited can still stand in its old place.
	if len(page.nodes) == 0 || r.timed && (oldest.IsZero() || oldest.After(began)) {
		return ""
	}
	if r.timed {
		return changedSince(oldest)
	}
	var ids []uint64
	for _, node := range page.nodes {
		id, _ := strconv.ParseUint(node.Find("legacyResourceId").Text(), 10, 64)
		ids = append(ids, id)
	}
	if !slices.IsSorted(ids) {
		return ""
	}
	return fmt.Sprintf("id:>=%d", ids[0])
}

func changedSince(t time.Time) string { return "updated_at:>='" + t.UTC().Format(time.RFC3339) + "'" }
