package format

import (
	"bytes"
	"fmt"
	"net/netip"
	"regexp"
	"unicode/utf8"
)

// marked matches numbers by their decimal mark. Digits that are only set apart
// by spaces are left alone, as they are more often a telephone number.
var marked = map[byte]*regexp.Regexp{
	',': regexp.MustCompile(`^[+-]?(\d*,\d+([eE][+-]?\d+)?|[1-9]\d{0,2}((\.\d{3})+(,\d+)?|([ '’\x{a0}\x{202f}]\d{3})+,\d+))$`),
	'.': regexp.MustCompile(`^[+-]?(\d*\.\d+([eE][+-]?\d+)?|[1-9]\d{0,2}((,\d{3})+(\.\d+)?|([ '’\x{a0}\x{202f}]\d{3})+\.\d+))$`),
}

// mayBeMarked spares most cells the regular expressions.
func mayBeMarked(cell []byte) bool {
	n := len(cell)
	return n > 1 && cell[n-1] >= '0' && cell[n-1] <= '9' && cell[0] <= '9' && bytes.ContainsAny(cell, ".,")
}

// appendPlain appends a number such as 1.234,50 as 1234.50, and any other cell as it is.
func appendPlain(dst, cell []byte, mark byte) []byte {
	number := bytes.TrimSpace(cell)
	if !mayBeMarked(number) || !isSimple(number, mark) && (!marked[mark].Match(number) || isAddress(number)) {
		return append(dst, cell...)
	}
	for _, c := range number {
		switch {
		case c == mark:
			dst = append(dst, '.')
		case c >= '0' && c <= '9', c == '-', c == '+', c == 'e', c == 'E':
			dst = append(dst, c)
		}
	}
	return dst
}

// isSimple spares the commonest numbers, such as 12,50, the regular expressions.
func isSimple(number []byte, mark byte) bool {
	const digits = "0123456789"
	rest := bytes.Trim(number, digits)
	return len(rest) == 1 && rest[0] == mark
}

// isAddress keeps 10.100.200.123 from becoming ten billion.
func isAddress(number []byte) bool {
	if bytes.Count(number, []byte{'.'}) != 3 {
		return false
	}
	_, err := netip.ParseAddr(string(number))
	return err == nil
}

// hasDoubtfulNumber looks for a cell such as 1.234.
func (t *table) hasDoubtfulNumber() bool {
	for i, cell := range t.current.cells {
		// Most cells show by their last bytes that they need no closer look.
		if n := len(cell); n < len("1.234") || cell[n-4] != '.' && cell[n-1] > ' ' && cell[n-1] < utf8.RuneSelf {
			continue
		}
		if isDoubtful(bytes.TrimSpace(cell)) && t.isWritten(i) {
			return true
		}
	}
	return false
}

func isDoubtful(number []byte) bool {
	point := len(number) - len(".234")
	return point > 0 && number[point] == '.' && mayBeMarked(number) && bytes.IndexAny(number, ".,") == point && marked[','].Match(number)
}

func (t *table) checkNumbers() error {
	for i := range t.current.cells {
		if i == len(t.doubts) {
			t.doubts = append(t.doubts, doubt{})
		}
		if !t.isWritten(i) {
			continue
		}
		if err := t.doubts[i].see(t.current.cells[i], t.at.Line); err != nil {
			return fmt.Errorf("in the column %q, %w", t.header[i].written, err)
		}
	}
	return nil
}

// doubt is what a column has shown of its decimal mark.
type doubt struct {
	comma  sighting // a number such as 12,50
	either sighting // a number such as 1.234
}

type sighting struct {
	number string
	line   int64
}

// see fails once the column has both, as 1.234 then probably means 1234 and
// would be read as a little over one.
func (d *doubt) see(cell []byte, line int64) error {
	number := bytes.TrimSpace(cell)
	switch {
	case d.either.line == 0 && isDoubtful(number):
		d.either = sighting{string(number), line}
	case d.comma.line == 0 && bytes.IndexByte(number, ',') >= 0 && mayBeMarked(number) && marked[','].Match(number) && !marked['.'].Match(number):
		d.comma = sighting{string(number), line}
	}
	if d.comma.line == 0 || d.either.line == 0 {
		return nil
	}
	return fmt.Errorf(`%s on line %d has a decimal comma, so %s on line %d has two meanings: set decimal_mark = "," if the point sets off thousands, or "." if it does not`,
		d.comma.number, d.comma.line, d.either.number, d.either.line)
}
