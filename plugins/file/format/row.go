package format

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
)

// maxColumns is four times what spreadsheets allow.
const maxColumns = 1 << 16

var (
	errNeedMore     = errors.New("the row goes on")
	errStrayQuote   = errors.New(`a quoted cell is not closed properly; within quotes, write a quote as ""`)
	errTooManyCells = fmt.Errorf("it has more than %d cells", maxColumns)
)

// dialect is how cells are set apart.
type dialect struct {
	separator byte
	padded    bool // spaces follow each separator, and are not part of the cell
	columns   int  // how many cells a row should have, once that is known
}

// row is one row of delimited text. encoding/csv would hold all that follows a
// stray quote in memory, and could not go back to the line after it.
type row struct {
	cells    [][]byte // where they stand in the file, or else in text
	text     []byte
	plain    bool // no cell has a character that JSON escapes
	length   int  // in the file, with the line end
	lineEnds int
}

// isEmpty also holds for the end-of-file mark that DOS programs write, and for
// the fence around a table that was copied from Markdown.
func (r *row) isEmpty() bool {
	for _, cell := range r.cells {
		for _, c := range cell {
			if c != ' ' && c != '\t' && c != '\x1a' {
				return c == '`' && len(r.cells) == 1 && fence.Match(cell)
			}
		}
	}
	return true
}

var fence = regexp.MustCompile("^```[a-z]*$")

// split reads the row at the start of buf, after which the file may have ended.
func (r *row) split(buf []byte, ended bool, d dialect) error {
	r.cells, r.text, r.plain, r.lineEnds = r.cells[:0], r.text[:0], true, 0
	for i := 0; ; i++ {
		start := skipSpaces(buf, i)
		if start < len(buf) && buf[start] == '"' {
			if i = r.unquote(buf, start+1); i == none {
				if ended {
					return errStrayQuote
				}
				return errNeedMore
			}
			i = skipSpaces(buf, i)
		} else {
			// A quote within a cell, as in 5" pipe, is only text.
			if !d.padded {
				start = i
			}
			for i = indexSpecial(buf, i, d.separator); i < len(buf) && buf[i] != d.separator && buf[i] != '\n' && buf[i] != '\r'; {
				i, r.plain = indexSpecial(buf, i+1, d.separator), false
			}
			r.cells = append(r.cells, buf[start:i])
		}

		if i < len(buf) && buf[i] == d.separator {
			if len(r.cells) == maxColumns {
				return errTooManyCells
			}
			if r.lineEnds > 0 && d.columns > 0 && len(r.cells) > 2*d.columns {
				return errStrayQuote // which has joined rows
			}
			continue
		}
		n := lineEnd(buf[i:])
		switch {
		case i < len(buf) && n == 0:
			return errStrayQuote
		case i+n == len(buf) && !ended:
			return errNeedMore
		}
		r.length, r.lineEnds = i+n, r.lineEnds+1
		return nil
	}
}

// unquote adds the quoted cell from buf[i] on, and returns the index after its
// closing quote, or none. Line ends become \n, whatever system saved the file.
func (r *row) unquote(buf []byte, i int) int {
	for start := len(r.text); ; r.plain = false {
		end := indexSpecial(buf, i, '"')
		if end == len(buf) {
			return none
		}
		piece, c := buf[i:end], buf[end]
		switch i = end + 1; {
		case c == '\r' || c == '\n':
			c, i = '\n', end+lineEnd(buf[end:])
			r.lineEnds++
		case c != '"':
		case i < len(buf) && buf[i] == '"':
			i++
		default:
			if len(r.text) > start {
				r.text = append(r.text, piece...)
				piece = r.text[start:]
			}
			r.cells = append(r.cells, piece)
			return i
		}
		r.text = append(append(r.text, piece...), c)
	}
}

func skipSpaces(buf []byte, i int) int {
	for i < len(buf) && buf[i] == ' ' {
		i++
	}
	return i
}

// lineEnd returns the length of the line end at the start of buf, if there is one.
func lineEnd(buf []byte) int {
	switch {
	case len(buf) == 0 || buf[0] != '\r' && buf[0] != '\n':
		return 0
	case buf[0] == '\r' && len(buf) > 1 && buf[1] == '\n':
		return 2
	}
	return 1
}

// rows reads a window row by row.
type rows struct {
	*window
	dialect
	row
}

func (r *rows) any() bool { return r.err == nil && (len(r.buf) > 0 || r.more()) }

// peek splits the next row without consuming it.
func (r *rows) peek() error {
	for {
		err := r.split(r.buf, r.ended, r.dialect)
		if !errors.Is(err, errNeedMore) {
			return err
		}
		if !r.more() && !r.ended {
			if r.lineEnds > 0 {
				return fmt.Errorf("%w, or %w", errTooLarge, errStrayQuote)
			}
			return errTooLarge
		}
	}
}

// skipLine consumes a line, however long, and appends the start of it to raw.
func (r *rows) skipLine(raw []byte) []byte {
	for r.any() {
		n := bytes.IndexAny(r.buf, "\r\n")
		found := n >= 0
		if !found {
			n = len(r.buf)
		}
		raw = append(raw, r.buf[:max(0, min(n, maxRawBytes-len(raw)))]...)
		if r.consume(n, 0); found {
			if len(r.buf) == 1 {
				r.more() // for the \n after a \r
			}
			r.consume(lineEnd(r.buf), 1)
			break
		}
	}
	return raw
}
