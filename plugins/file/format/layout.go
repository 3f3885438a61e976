package format

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// How much of a file's start decides its layout.
const (
	sampleBytes  = 128 << 10
	sampleRows   = 100
	maxTitleRows = 30
)

// separatorLine is how a file tells a spreadsheet its separator.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([^\w"\r\n])"?[,;\t]*(\r|\n|$)`)

// findHeader settles the dialect, and consumes all that is above the header.
func (r *rows) findHeader(options Options) {
	r.fillSample()
	// Where two separators fit equally well, the comma is the likelier to be text.
	separators := []byte{'\t', ';', '|', ','}
	r.separator = ','
	if options.DecimalMark == ',' {
		r.separator = ';'
	}
	if said := separatorLine.FindSubmatch(r.buf); said != nil {
		r.separator = said[1][0]
		separators = []byte{r.separator}
		r.skipLine(nil)
	}
	if options.Delimiter != 0 {
		r.separator = options.Delimiter
		separators = []byte{r.separator}
	}
	r.skipTo(options.HeaderRow)
	r.fillSample()

	var best sample
	for _, separator := range separators {
		s := r.sample(separator)
		if options.HeaderRow == 0 {
			s = s[s.header():]
		}
		if len(s) > 0 && len(s[0].cells) > 1 && (best == nil || s.beats(best)) {
			best, r.separator = s, separator
		}
	}
	if best != nil {
		r.padded = r.separator != '\t' && !slices.ContainsFunc(best[0].cells[1:], func(name string) bool { return !strings.HasPrefix(name, " ") })
		r.skipTo(best[0].line)
	}
}

func (r *rows) fillSample() {
	for len(r.buf) < sampleBytes && r.more() {
	}
}

func (r *rows) skipTo(line int64) {
	for r.line < line && r.any() {
		r.skipLine(nil)
	}
}

// sample is the first rows that are not empty, as one separator splits them.
type sample []sampleRow

type sampleRow struct {
	cells    []string // none if the row cannot be split
	line     int64
	afterGap bool // an empty row comes before it
}

func (r *rows) sample(separator byte) sample {
	text := r.buf[:min(len(r.buf), sampleBytes)]
	if cut := bytes.LastIndexAny(text, "\r\n"); len(text) == sampleBytes && cut > 0 {
		text = text[:cut]
	}
	trial := rows{window: &window{buf: text, line: r.line, ended: true}, dialect: dialect{separator: separator}}
	var s sample
	for gap := false; trial.any() && len(s) < sampleRows; {
		found := sampleRow{line: trial.line, afterGap: gap}
		if trial.peek() != nil {
			trial.skipLine(nil)
			s = append(s, found)
			continue
		}
		if gap = trial.isEmpty(); !gap {
			for i := range trial.cells {
				found.cells = append(found.cells, string(trial.cells[i]))
			}
			s = append(s, found)
		}
		trial.consume(trial.length, trial.lineEnds)
	}
	return s
}

// beats compares two samples that start at their headers.
func (s sample) beats(other sample) bool {
	return cmp.Or(
		cmp.Compare(s.fit(), other.fit()),
		cmp.Compare(other[0].line, s[0].line),
		cmp.Compare(len(s[0].cells), len(other[0].cells)),
	) > 0
}

// fit counts the rows that the separator splits and the header has room for,
// less those that it does not.
func (s sample) fit() int {
	n := 0
	for _, row := range s {
		if width := len(row.cells); width > 1 && width <= len(s[0].cells) {
			n++
		} else {
			n--
		}
	}
	return n
}

// header returns the index of the header: the first row, unless all the rows
// above a later one are plainly a title.
func (s sample) header() int {
	for i := min(len(s)-1, maxTitleRows); i > 0; i-- {
		if !slices.ContainsFunc(s[:i], func(above sampleRow) bool { return !s[i:].hasTitle(above) }) {
			return i
		}
	}
	return 0
}

// hasTitle reports whether s is a table, header first, with the given row above
// it. The more that row looks like a header, the more evidence it takes.
func (s sample) hasTitle(above sampleRow) bool {
	header, body := s[0], s[1:]
	if header.filled() < 2 || !slices.ContainsFunc(header.cells, isName) {
		return false
	}
	if above.filled() <= 1 && above.reach() != len(header.cells) {
		if len(body) == 0 {
			return header.allNames() && (header.afterGap || len(above.cells) == len(header.cells))
		}
		return body.mostly(func(r sampleRow) bool { return len(r.cells) > 1 })
	}
	if !header.allNames() || !body.mostly(func(r sampleRow) bool { return len(r.cells) == len(header.cells) }) {
		return false
	}
	if above.reach() < header.reach() {
		return 2*above.reach() <= header.reach() || header.afterGap || !above.allNames() || s.namesNumbers()
	}
	return header.afterGap && !body[0].afterGap && s.namesNumbers()
}

func (s sample) mostly(holds func(sampleRow) bool) bool {
	n := 0
	for _, row := range s {
		if holds(row) {
			n++
		}
	}
	return n > 0 && 2*n >= len(s)
}

// namesNumbers reports whether some column has only numbers or dates below its first row.
func (s sample) namesNumbers() bool {
	for i := range s[0].cells {
		var names, numbers bool
		for _, row := range s[1:] {
			if i < len(row.cells) && !isBlank(row.cells[i]) {
				names, numbers = names || isName(row.cells[i]), true
			}
		}
		if numbers && !names {
			return true
		}
	}
	return false
}

// reach counts the cells up to the last that is filled.
func (r sampleRow) reach() int {
	n := len(r.cells)
	for n > 0 && isBlank(r.cells[n-1]) {
		n--
	}
	return n
}

func (r sampleRow) filled() int { return len(slices.DeleteFunc(slices.Clone(r.cells), isBlank)) }

func (r sampleRow) allNames() bool {
	return !slices.ContainsFunc(r.cells[:r.reach()], func(cell string) bool { return !isName(cell) })
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

func isName(cell string) bool { return cell == "#" || strings.ContainsFunc(cell, unicode.IsLetter) }
