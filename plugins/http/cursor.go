package http

import (
	"cmp"
	"errors"
	"math/big"
	"strconv"
	"time"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
)

// westmost is how far behind UTC a wall clock can be.
const westmost = 12 * time.Hour

// cursor is a time, or with cursor_format = "integer" a number of any size.
type cursor struct {
	poll.Cursor
	// Layout is how the records write a time that has no zone.
	Layout string `json:"layout,omitzero"`

	Number  *big.Int `json:"number,omitzero"`
	Highest *big.Int `json:"highest,omitzero"` // in the pass under way
}

type cursorValue struct {
	time   time.Time
	layout string
	number *big.Int
}

var (
	zonedLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 UTC", time.RFC1123Z}
	wallLayouts  = []string{"2006-01-02T15:04:05", time.DateTime, time.DateOnly}
)

func (s *Settings) readCursor(text string) (v cursorValue, err error) {
	if s.CursorFormat == "integer" {
		const maxDigits = 100
		if len(text) <= maxDigits {
			if n, ok := new(big.Int).SetString(text, 10); ok {
				return cursorValue{number: n}, nil
			}
		}
		return v, errors.New("is not a whole number")
	}
	for _, layout := range zonedLayouts {
		if v.time, err = time.Parse(layout, text); err == nil {
			return v, nil
		}
	}
	for _, v.layout = range wallLayouts {
		if v.time, err = time.Parse(v.layout, text); err == nil {
			return v, nil
		}
	}
	switch n, err := strconv.ParseFloat(text, 64); {
	case text == "":
		return v, errors.New("is missing")
	case err != nil || !(n >= 0):
		return v, errors.New(`is not a time such as "2026-01-31T09:00:00Z"`)
	case s.CursorFormat == "":
		return v, errors.New(`is a number, so set cursor_format to "unix", "unix_ms" or "integer"`)
	default:
		return cursorValue{time: poll.Unix(n)}, nil
	}
}

// see notes a page's cursor values. It fails if it has records and none has one.
func (s *source) see(c *cursor, p *page) error {
	if s.CursorFormat != "integer" {
		c.Begin(p.Time)
	}
	var problem error
	found := false
	for _, record := range p.records {
		v, err := s.readCursor(record.Find(s.Cursor).Text())
		switch {
		case err != nil:
			problem = err
		case v.number != nil:
			c.Highest, found = higher(c.Highest, v.number), true
		default:
			c.See(v.time)
			c.Layout, found = cmp.Or(c.Layout, v.layout), true
		}
	}
	if found || problem == nil {
		return nil
	}
	return sdk.Blame("cursor", "in every record of a page, %q %v", s.Cursor, problem)
}

func higher(a, b *big.Int) *big.Int {
	if a == nil || b != nil && b.Cmp(a) > 0 {
		return b
	}
	return a
}

// onTheirClock returns the cursor as the records would time it. Where they name
// no zone, the pass began at the earliest time that any clock showed.
func (c *cursor) onTheirClock() *poll.Cursor {
	theirs := c.Cursor
	if c.Layout != "" {
		theirs.Began = theirs.Began.Add(-westmost)
	}
	if c.Layout == time.DateOnly {
		theirs.Began = theirs.Began.Truncate(24 * time.Hour)
	}
	return &theirs
}

func (c *cursor) disturbed() bool { return !c.Newest.IsZero() && c.onTheirClock().Disturbed() }

func (c *cursor) finish() {
	c.Cursor = *c.onTheirClock()
	c.Finish()
	c.Number, c.Highest = higher(c.Number, c.Highest), nil
}

// since returns the value of {cursor} for a new pass; it is empty for none.
func (s *source) since(c *cursor) string {
	start, _ := s.readCursor(s.Start) // zero if there is none
	if c.Number != nil {
		from := new(big.Int).Sub(c.Number, big.NewInt(int64(s.OverlapCount)))
		if from.Sign() <= 0 || higher(start.number, from) != from {
			return s.Start
		}
		return from.String()
	}
	layout, overlap := cmp.Or(c.Layout, time.RFC3339), s.Overlap
	if s.CursorFormat == "date" || layout == time.DateOnly {
		// The API's day is in its own zone, and it may leave out the day given.
		layout, overlap = time.DateOnly, overlap+westmost+24*time.Hour
	}
	switch from := c.From(start.time, overlap); {
	case from.Equal(start.time):
		return s.Start
	case s.CursorFormat == "unix":
		return strconv.FormatInt(from.Unix(), 10)
	case s.CursorFormat == "unix_ms":
		return strconv.FormatInt(from.UnixMilli(), 10)
	default:
		return from.Format(layout)
	}
}
