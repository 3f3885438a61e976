package format

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
)

var (
	totalLabel = regexp.MustCompile(`(?i)^(grand total|totals?|totale|totaal|sum|summe|gesamt)\s*:?$`)
	word       = regexp.MustCompile(`\pL{4}`) // and not the code of a currency
)

// isLabelledTotal reports whether the row's first filled cell says "Total", and
// no other has a word in it.
func (t *table) isLabelledTotal() (labelled bool) {
	for i := range t.current.cells {
		switch cell := bytes.TrimSpace(t.current.cells[i]); {
		case len(cell) == 0:
		case labelled && word.Match(cell):
			return false
		case !labelled:
			if labelled = bytes.IndexByte([]byte("GSTgst"), cell[0]) >= 0 && len(cell) < 16 && totalLabel.Match(cell); !labelled {
				return false
			}
		}
	}
	return labelled
}

// addsUp reports whether the last row, on this line, holds the sum of a column
// above it. Its label alone is no proof: a record may be named Total.
func addsUp(options Options, over pass, line int64) (found bool, err error) {
	type column struct {
		sum   float64 // only to compare, never to store
		count int
	}
	var columns []column
	err = over(&table{Options: options, reject: discard, visit: func(t *table) error {
		for i := range t.current.cells {
			if i == len(columns) {
				columns = append(columns, column{})
			}
			c, cell := &columns[i], t.current.cells[i]
			n, err := strconv.ParseFloat(string(cell), 64)
			ok := err == nil
			if t.isWritten(i) {
				n, ok = t.roughNumber(cell)
			}
			if ok && t.at.Line == line {
				found = found || c.count > 1 && n != 0 && math.Abs(n-c.sum) < 0.005
			} else if ok {
				c.sum, c.count = c.sum+n, c.count+1
			}
		}
		return nil
	}})
	return found, err
}

func (t *table) roughNumber(cell []byte) (float64, bool) {
	for _, mark := range []byte{t.DecimalMark, '.', ','} {
		if mark == 0 {
			continue
		}
		t.number = appendPlain(t.number[:0], cell, mark)
		if n, err := strconv.ParseFloat(string(bytes.TrimSpace(t.number)), 64); err == nil {
			return n, true
		}
	}
	return 0, false
}
