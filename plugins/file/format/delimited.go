package format

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"
)

// Delimited reads a header and rows of cells. Each row is a record of text.
func Delimited(open Open, options Options, emit func(Item) error) error {
	return readTable(options, emit, func(t *table) error {
		w, err := openWindow(open, options)
		if err != nil {
			return err
		}
		defer w.Close()
		return (&text{rows: rows{window: w}, table: t}).read()
	})
}

// text fills a table from delimited text.
type text struct {
	rows
	*table
	ragged bool // a row has lacked its last cells
}

func (t *text) read() error {
	t.findHeader(t.Options)
	t.current = &t.row
	for t.any() {
		var err error
		switch problem := t.peek(); {
		case t.err != nil:
		case problem != nil:
			err = t.skipBroken(problem)
		default:
			err = t.useRow()
			t.consume(t.length, t.lineEnds)
		}
		if err != nil {
			return err
		}
	}
	if t.err == nil && t.header == nil && t.HeaderRow > 1 && t.offset > 0 {
		return errNoHeader(t.HeaderRow)
	}
	return t.err
}

func (t *text) useRow() error {
	raw := t.buf[:t.length]
	if err := t.checkText(raw, t.line); err != nil {
		return err
	}
	t.at = Item{Text: raw, Line: t.line, End: t.offset + int64(t.length), Unfinished: lineEnd(raw[len(raw)-1:]) == 0}
	if t.header != nil && len(t.cells) > t.columns && !t.isEmpty() {
		return t.reject(t.rejected(fmt.Sprintf("the row has %d cells and the header has %d: quote the cells that hold %q, or set delimiter or header_row",
			len(t.cells), t.columns, t.separator)))
	}
	if t.header != nil && len(t.cells) < t.columns && !t.isEmpty() {
		if t.at.Unfinished && !t.ragged {
			return t.reject(t.rejected(fmt.Sprintf("the file ends within this row, after %d of its %d cells; if the row is whole, put a line end after it",
				len(t.cells), t.columns)))
		}
		t.ragged = true
	}
	err := t.use()
	t.columns = len(t.header)
	return err
}

func (t *text) checkText(text []byte, line int64) error {
	unmarkedUTF16 := t.header == nil && bytes.IndexByte(text, 0) >= 0
	undecoded := t.Encoding != nil && bytes.Contains(text, []byte("\uFFFD")) // which decoders put where they fail
	if utf8.Valid(text) && !unmarkedUTF16 && !undecoded {
		return nil
	}
	if t.Encoding != nil {
		return fmt.Errorf("line %d is not text in the encoding that the setting `encoding` names", line)
	}
	return fmt.Errorf(`line %d is not UTF-8 text: save the file as UTF-8, or set its encoding, such as encoding = "windows-1252" or "utf-16le"`, line)
}

// skipBroken rejects the first line of a row that cannot be split. After a stray
// quote, short lines go with it: they may be the rest of its cell.
func (t *text) skipBroken(problem error) error {
	item := Item{Reason: problem.Error(), Line: t.line}
	item.Text, item.End = t.skipLine(nil), t.offset
	for errors.Is(problem, errStrayQuote) && t.any() && t.peek() == nil && t.lineEnds == 1 && len(t.cells) < t.columns {
		empty := t.isEmpty()
		if item.Text = t.skipLine(append(clip(item.Text), '\n')); !empty {
			item.End = t.offset
		}
	}
	item.Text = bytes.TrimRight(item.Text, "\n")
	if t.err != nil {
		return t.err
	}
	if len(item.Text) < maxRawBytes { // else it may end within a character
		if err := t.checkText(item.Text, item.Line); err != nil {
			return err
		}
	}
	if t.header == nil {
		return fmt.Errorf("the header on line %d cannot be read: %w", item.Line, problem)
	}
	item.Unfinished = !t.any()
	return t.reject(item)
}
