package http

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
)

var (
	placeholder = regexp.MustCompile(`\{[^{}]+\}`)
	// With one of these in a path, net/url encodes it afresh, and an escaped slash becomes a slash.
	unescaped = regexp.MustCompile("[^!-~]|[\"<>\\\\^`{|}]")
)

// unfitError says why one record cannot be given its child. It is rejected.
type unfitError string

func (e unfitError) Error() string { return string(e) }

// withChild returns the record with one more field.
func (s *source) withChild(ctx context.Context, record poll.JSON) ([]byte, error) {
	if record = record.Split(); record.Kind() != '{' {
		return nil, unfitError("the record is not a JSON object")
	}
	if record.Find(s.ChildField).Raw != nil {
		return nil, sdk.Blame("child_field", "the records have a field %q already; choose another name", s.ChildField)
	}
	link, err := s.childLink(record)
	child := jsontext.Value("null")
	if link != "" && err == nil {
		child, err = s.readChild(ctx, link)
	}
	if err != nil {
		return nil, err
	}
	// The link came from one of the record's fields, so a comma is due.
	joined := append(bytes.Clone(record.Raw[:len(record.Raw)-1]), ',')
	joined, err = jsontext.AppendQuote(joined, s.ChildField)
	return append(append(append(joined, ':'), child...), '}'), err
}

// childLink fills in child_url. It is empty if a field is null or empty.
func (s *source) childLink(record poll.JSON) (link string, err error) {
	none := false
	link = placeholder.ReplaceAllStringFunc(s.ChildURL, func(field string) string {
		value := record.Find(field[1 : len(field)-1])
		switch text := value.Text(); {
		case value.Kind() == 'n' || value.Kind() == '"' && text == "":
			none = true
		case text == "" || text == "." || text == "..":
			err = unfitError(fmt.Sprintf("child_url needs %s, but the record has no text or number there that fits into an address", field))
		case field == s.ChildURL:
			return text // the field is the address
		default:
			return poll.Escape(text)
		}
		return ""
	})
	if none {
		return "", err
	}
	return unescaped.ReplaceAllStringFunc(link, poll.Escape), err
}

func (s *source) readChild(ctx context.Context, link string) (jsontext.Value, error) {
	first, err := poll.Resolve(s.client.Home, link)
	if err != nil {
		return nil, unfitError("child_url does not give an address for this record")
	}
	pages := &list{source: s, first: first, records: s.ChildRecords, paging: cmp.Or(s.ChildPaging, s.Paging), child: true}
	all := []byte{'['}
	for at := (position{}); ; {
		page, err := pages.fetch(ctx, at)
		switch status := poll.Status(err); {
		case at.Page == 0 && (status == http.StatusNotFound || status == http.StatusGone):
			sdk.Warn(ctx, "child_url was not found for some records, whose %q is therefore null", s.ChildField)
			return jsontext.Value("null"), nil
		case err != nil:
			return nil, fmt.Errorf("reading child_url: %w", err)
		case at.Page == 0 && page.data.Kind() == '{':
			return page.data.Raw, nil
		}
		for _, child := range page.records {
			if len(all) > 1 {
				all = append(all, ',')
			}
			all = append(all, child.Raw...)
		}
		if len(all) > sdk.MaxRecordBytes {
			return nil, unfitError(fmt.Sprintf("with its children, the record is over the limit of %d MiB", sdk.MaxRecordBytes>>20))
		}
		if at = page.next; page.last {
			return append(all, ']'), nil
		}
	}
}
