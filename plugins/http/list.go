package http

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
)

const (
	cursorMark = "{cursor}"
	pageMark   = `"{page}"`
)

// list is the pages of the records, or of one record's children.
type list struct {
	*source
	first           *url.URL
	body            string
	records, paging string
	// child is set for a record's children, whose reply may be a single object.
	child bool

	trail    poll.Trail
	previous jsontext.Value // the last page's records
}

// position names a page.
type position struct {
	Next string `json:"next,omitzero"` // an address, token or number; empty for the first page
	Page int    `json:"page,omitzero"` // pages before it
	Seen int64  `json:"seen,omitzero"` // records before it
}

type page struct {
	*poll.Reply
	data    poll.JSON // what is at the records' path
	records []poll.Part
	total   int64
	next    position
	last    bool
}

// list returns the records' pages, with since for {cursor}.
func (s *source) list(since string) *list {
	first := s.client.Home
	for _, name := range slices.Sorted(maps.Keys(s.Params)) {
		if value := s.Params[name]; since != "" || !strings.Contains(value, cursorMark) {
			first = poll.WithParam(first, name, strings.ReplaceAll(value, cursorMark, since))
		}
	}
	// A cursor is a time or a number, so JSON needs nothing in it escaped.
	return &list{source: s, first: first, body: strings.ReplaceAll(s.Body, cursorMark, since), records: s.Records, paging: s.Paging}
}

// setting names the setting that holds this list's records or paging.
func (l *list) setting(name string) string {
	if l.child {
		return "child_" + name
	}
	return name
}

func sendsPosition(paging string) bool { return paging == "cursor" || counts(paging) }
func counts(paging string) bool        { return paging == "offset" || paging == "page" }

// firstNumber is what the first page is asked for with, if pages are counted.
func (l *list) firstNumber() string {
	switch l.paging {
	case "offset":
		return "0"
	case "page":
		return l.FirstPage
	}
	return ""
}

func (l *list) request(at position) (request poll.Request, err error) {
	request.URL = l.first
	body, next := l.body, cmp.Or(at.Next, l.firstNumber())
	switch {
	case strings.Contains(body, pageMark):
		value := []byte(cmp.Or(next, "null"))
		if l.paging == "cursor" && next != "" {
			value, err = jsontext.AppendQuote(nil, next)
		}
		body = strings.ReplaceAll(body, pageMark, string(value))
	case next == "":
	case sendsPosition(l.paging):
		request.URL = poll.WithParam(l.first, cmp.Or(l.PageParam, l.paging), next)
	default:
		request.URL, err = poll.Resolve(l.first, next)
	}
	if body != "" {
		request.Body = []byte(body)
	}
	return request, err
}

func (l *list) fetch(ctx context.Context, at position) (*page, error) {
	request, err := l.request(at)
	if err != nil {
		return nil, err
	}
	reply, err := l.client.Do(ctx, request)
	switch {
	case errors.Is(err, poll.ErrOtherHost):
		return nil, fmt.Errorf("%w. If the API has moved, change url; to follow a GET there without credentials, list the host in other_hosts", err)
	case poll.Status(err)/100 == 4 && !sdk.IsRetryable(err) && counts(l.paging) && at.Page > 0:
		return nil, fmt.Errorf("%w. If that is how the API says that the pages have ended, set total or more", err)
	case err != nil:
		return nil, err
	}
	p := &page{Reply: reply, last: true}
	if reply.Body.Raw == nil {
		return p, nil
	}
	if err := l.findRecords(p); err != nil {
		return nil, err
	}
	if l.child && p.data.Kind() == '{' {
		return p, l.checkUnpaged(p)
	}
	return p, l.findNext(p, at)
}

func (l *list) findRecords(p *page) error {
	if l.records == "." {
		p.data = p.Body
	} else {
		for _, path := range l.Errors {
			if report := p.Body.Find(path); path != "" && report.Truthy() {
				return fmt.Errorf("%s reports a failure at %q: %s. If that is no failure, change errors", p.URL.Host, path, l.client.Quote(report.Raw))
			}
		}
		p.data = p.Body.Find(l.records)
	}
	switch kind := p.data.Kind(); {
	case kind == '[':
		p.records = p.data.Parts()
	case kind == '{' && l.records != "" && !p.data.Truthy():
	case kind == '{' && (l.records == "." || l.child || l.records != "" && len(listsIn(p.data, "")) == 0):
		p.records = []poll.Part{{JSON: p.data}}
	case kind == 'n', kind == 0 && l.RecordsOptional:
	default:
		return sdk.Blame(l.setting("records"), "%s", l.noRecords(p))
	}
	return nil
}

func (l *list) noRecords(p *page) string {
	reason := "the reply is not a list"
	if l.records != "" {
		reason = fmt.Sprintf("the reply has no list at %q", l.records)
	}
	if lists := listsIn(p.Body, ""); len(lists) > 0 {
		return reason + "; it has one at " + l.client.Quote([]byte(strings.Join(lists, " and ")))
	}
	if l.records == "" {
		return reason + `; if it is one record, write "."`
	}
	var names []string
	for _, part := range p.Body.Parts() {
		names = append(names, string(part.Name))
	}
	return fmt.Sprintf("%s (it holds: %s); if the API leaves an empty list out, set records_optional", reason, l.client.Quote([]byte(strings.Join(names, ", "))))
}

// listsIn returns the quoted paths in an object at which records could be.
func listsIn(object poll.JSON, prefix string) (paths []string) {
	if object.Kind() != '{' || strings.Count(prefix, ".") > 3 {
		return nil
	}
	for _, part := range object.Parts() {
		path := prefix + string(part.Name)
		if first := part.Find("0").Kind(); part.Kind() == '[' && (first == '{' || first == 0) {
			paths = append(paths, strconv.Quote(path))
		}
		paths = append(paths, listsIn(part.JSON, path+".")...)
	}
	return paths
}

// findNext sets the page that follows p, unless p is the last. A short page is
// not the last for that, nor is an empty one that names another.
func (l *list) findNext(p *page, at position) error {
	n := len(p.records)
	p.next = position{Page: at.Page + 1, Seen: at.Seen + int64(n)}
	more, err := l.readHints(p, at)
	if err != nil || l.paging == "none" || more.Raw != nil && !more.Truthy() {
		return err
	}
	sent := cmp.Or(at.Next, l.firstNumber())
	if counts(l.paging) {
		if n == 0 && !more.Truthy() || more.Raw == nil && p.total == p.next.Seen {
			return nil
		}
		if n > 0 && bytes.Equal(p.data.Raw, l.previous) {
			return fmt.Errorf("%w: this page repeats the one before; check %s and page_param, or set total or more", poll.ErrPagingLoop, l.setting("paging"))
		}
		l.previous = p.data.Raw
		p.next.Next = strconv.FormatInt(p.next.Seen, 10)
		if l.paging == "page" {
			first, _ := strconv.Atoi(l.FirstPage) // it is 0 or 1
			p.next.Next = strconv.Itoa(first + p.next.Page)
		}
	} else if p.next.Next, err = l.named(p, at); err != nil {
		return err
	}
	switch {
	case p.next.Next == "" && more.Truthy():
		return sdk.Blame(l.setting("paging"), "the reply says at %q that there is more, but names no next page; check next", l.More)
	case p.next.Next == "":
		return nil
	}
	p.last = false
	if err := l.trail.Step(sent, p.next.Next, n); err != nil {
		return fmt.Errorf("%w; check next and page_param, or set more if a flag marks the last page", err)
	}
	return nil
}

// readHints reads what the settings more and total point at.
func (l *list) readHints(p *page, at position) (more poll.JSON, err error) {
	if l.More != "" {
		if more = p.Body.Find(l.More); more.Raw == nil && !l.child {
			return more, sdk.Blame("more", "the reply has nothing at %q", l.More)
		}
	}
	if l.Total != "" {
		if p.total, err = strconv.ParseInt(p.Body.Find(l.Total).Text(), 10, 64); err != nil && at.Page == 0 && !l.child {
			return more, sdk.Blame("total", "the reply has no whole number at %q", l.Total)
		}
	}
	return more, nil
}

// named returns the address or token of the next page, if the reply has one.
func (l *list) named(p *page, at position) (next string, err error) {
	if l.paging == "url" || l.paging == "cursor" {
		found := p.Body.Find(l.Next)
		switch kind := found.Kind(); {
		case kind == '{' || kind == '[' && found.Truthy():
			return "", sdk.Blame("next", "the reply has no text or number at %q; name a field inside it", l.Next)
		case kind == 0 && at.Page == 0 && len(p.records) > 0:
			return "", l.checkUnpaged(p)
		case found.Truthy():
			next = found.Text()
		}
	} else if next = nextLink(p.Header); next == "" && l.paging == "" && at.Page == 0 {
		return "", l.checkUnpaged(p)
	}
	if next == "" || l.paging == "cursor" {
		return next, nil
	}
	address, err := poll.Resolve(p.URL, next)
	if err != nil {
		return "", err
	}
	return l.client.Bare(address).String(), nil
}
