package format

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/reprise-data/reprise/sdk"
)

// table is one pass over rows of cells, from delimited text or a sheet.
type table struct {
	Options
	visit  func(*table) error // each row of data
	reject func(Item) error

	current *row
	typed   []bool // which of the cells are not text as someone wrote it, if any
	at      Item   // the row as it stands in the file

	header       []heading
	doubts       []doubt
	json, number []byte
}

type heading struct {
	written string
	key     []byte
	unnamed bool
}

// pass calls use at each row of a file, from the header on.
type pass func(*table) error

// readTable makes one pass, and another only where a row cannot be judged without
// the others: at a number with two meanings, and at a last row labelled as totals.
func readTable(options Options, emit func(Item) error, over pass) error {
	var (
		held    *Item // a row that is labelled as totals, until another follows
		checked = options.DecimalMark != 0
	)
	send := func(item Item) error {
		if earlier := held; earlier != nil {
			held = nil
			if err := emit(*earlier); err != nil {
				return err
			}
		}
		return emit(item)
	}
	err := over(&table{Options: options, reject: send, visit: func(t *table) error {
		if !checked && t.hasDoubtfulNumber() {
			checked = true
			if err := over(&table{Options: options, reject: discard, visit: (*table).checkNumbers}); err != nil {
				return err
			}
		}
		item := t.record()
		if options.LoadTotals || !t.isLabelledTotal() {
			return send(item)
		}
		earlier, total := held, item
		total.Text, held = bytes.Clone(item.Text), &total
		if earlier != nil {
			return emit(*earlier)
		}
		return nil
	}})
	if err != nil || held == nil {
		return err
	}
	isTotal, err := addsUp(options, over, held.Line)
	if err == nil && !isTotal {
		return emit(*held)
	}
	if err == nil {
		options.warn("line %d was left out, as it is labelled as a total and adds up the rows above it; if it is a record, set load_totals = true", held.Line)
	}
	return err
}

func errNoHeader(line int64) error {
	return fmt.Errorf("it has no header on or after line %d, which header_row names", line)
}

func (t *table) use() error {
	switch {
	case t.current.isEmpty():
	case t.header == nil:
		t.readHeader()
	case !t.repeatsHeader():
		return t.visit(t)
	}
	return nil
}

func (t *table) isWritten(i int) bool { return i >= len(t.typed) || !t.typed[i] }

// readHeader names blank headings by their position, and numbers repeated ones.
func (t *table) readHeader() {
	t.header = make([]heading, len(t.current.cells))
	owner := map[string]int{} // of each name, the first column to have it
	for i := len(t.header) - 1; i >= 0; i-- {
		owner[string(t.current.cells[i])] = i
	}
	repeats := map[string]int{}
	for i := range t.header {
		written := string(t.current.cells[i])
		name, unnamed := written, isBlank(written)
		if unnamed {
			name = "column_" + strconv.Itoa(i+1)
		}
		base := strings.TrimSpace(name)
		for first, taken := owner[name]; taken && first != i; first, taken = owner[name] {
			repeats[base]++
			name = base + "_" + strconv.Itoa(repeats[base]+1)
		}
		owner[name] = i
		t.header[i] = heading{written, keyOf(name), unnamed}
	}
}

// repeatsHeader finds the header again where exports have been joined.
func (t *table) repeatsHeader() bool {
	if len(t.header) == 1 || len(t.current.cells) != len(t.header) {
		return false
	}
	for i, h := range t.header {
		if string(bytes.TrimPrefix(t.current.cells[i], []byte("\uFEFF"))) != h.written {
			return false
		}
	}
	return true
}

// record gives a short row empty cells, as some programs leave those off.
func (t *table) record() Item {
	json := t.json[:0]
	for i := range t.header {
		h := &t.header[i]
		var cell []byte
		if i < len(t.current.cells) {
			cell = t.current.cells[i]
		}
		if h.unnamed && len(cell) == 0 {
			continue
		}
		if t.DecimalMark != 0 && t.isWritten(i) {
			t.number = appendPlain(t.number[:0], cell, t.DecimalMark)
			cell = t.number
		}
		if json = append(json, h.key...); t.current.plain {
			json = append(append(append(json, '"'), cell...), '"')
		} else {
			json = appendString(json, cell)
		}
	}
	if t.json = enclose(json, 0, "{}"); len(t.json) > sdk.MaxRecordBytes {
		return t.rejected(errTooLarge.Error())
	}
	item := t.at
	item.Text = t.json
	return item
}

func (t *table) rejected(reason string) Item {
	item := t.at
	item.Text, item.Reason = clip(bytes.TrimRight(item.Text, "\r\n")), reason
	return item
}
