package config

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// Explained is a diagnostic ready to be shown.
type Explained struct {
	Warning         bool
	Summary, Detail string
	File            string
	Line, Column    int    // from 1, in characters; 0 if there is no place
	Block           string // as in: model "orders"
	Text            string // the whole message, with no final line end

	Address   Address // of the innermost block
	Attribute string
	Span      *[2]int // in the attribute's expression, as Units counts
}

const (
	mask = "***"
	// A line of more bytes than longLine is shown from a little before the place.
	longLine, leadIn = 160, 60
)

// Explain sorts diagnostics by place, drops repeats and words each in full.
// It masks the values of plugin settings in the lines that it shows.
func (f Files) Explain(ds Diagnostics) []Explained {
	ds = slices.Clone(ds)
	slices.SortStableFunc(ds, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Range.File, b.Range.File), cmp.Compare(a.Range.Start, b.Range.Start))
	})
	var p *page
	all, seen := make([]Explained, 0, len(ds)), make(map[Diagnostic]bool, len(ds))
	for _, d := range ds {
		if seen[d] {
			continue
		}
		seen[d] = true
		e := Explained{Warning: d.Warning, Summary: d.Summary, Detail: d.Detail, File: d.Range.File, Text: "Error: "}
		if d.Warning {
			e.Text = "Warning: "
		}
		e.Text += d.Summary + "\n\n"
		if text, ok := f[d.Range.File]; ok {
			if p == nil || p.file != d.Range.File {
				p = newPage(d.Range.File, text)
			}
			p.show(&e, d.Range)
		}
		e.Text = strings.TrimRight(e.Text+d.Detail, "\n")
		all = append(all, e)
	}
	return all
}

// page is a file, indexed for showing its lines.
type page struct {
	file, text string
	lines      []int // where each starts
	sections   []*section
	hidden     []token
	outlined   *section // the last one that a place was in
	outline    *item
}

func newPage(file, text string) *page {
	p := &page{file: file, text: text, sections: scan(file, text)}
	at := p.sections[0].Start
	p.lines = []int{at}
	for line := range strings.Lines(text[at:]) {
		if at += len(line); at < len(text) {
			p.lines = append(p.lines, at)
		}
	}
	for _, s := range p.sections {
		if file != alone {
			p.hide(s.tokens)
		}
	}
	return p
}

// hide picks the tokens to mask: all of a setting but its brackets, and the
// names given to env, file and const.
func (p *page) hide(tokens []token) {
	spelt := func(i int) string {
		if i >= len(tokens) {
			return ""
		}
		return p.text[tokens[i].start:tokens[i].end]
	}
	for i := 0; i < len(tokens); i++ {
		t, word := tokens[i], spelt(i)
		switch last := len(p.hidden) - 1; {
		case !t.setting, t.kind == markToken && strings.Contains("{}[](),=", word):
		case word == "const" && spelt(i+1) == "." && i+2 < len(tokens) && tokens[i+2].kind == wordToken:
			i += 2
		case (word == "env" || word == "file") && spelt(i+1) == "(":
			if next := spelt(i + 3); (next == ")" || next == ",") && spelt(i + 2)[0] == '"' && !strings.Contains(spelt(i+2), "{") {
				i += 2
			}
		case last >= 0 && p.hidden[last].end == t.start && t.kind != commentToken:
			p.hidden[last].end = t.end
		default:
			p.hidden = append(p.hidden, t)
		}
	}
}

func (p *page) show(e *Explained, r Range) {
	i := max(sort.SearchInts(p.lines, r.Start+1)-1, 0)
	start, end := p.lines[i], len(p.text)
	if i+1 < len(p.lines) {
		end = p.lines[i+1]
	}
	end = start + len(strings.TrimRight(p.text[start:end], "\r\n"))
	place := r
	r.Start = min(max(r.Start, start), end)
	e.Line, e.Column = i+1, utf8.RuneCountInString(p.text[start:r.Start])+1

	s := p.sections[sort.Search(len(p.sections), func(i int) bool { return p.sections[i].Start > r.Start })-1]
	p.locate(e, s, place)
	e.Text += fmt.Sprintf("  on %s line %d", p.file, e.Line)
	if s.name != "" {
		e.Block = fmt.Sprintf("%s %q", s.kind, s.name)
	} else if s.kind == "constants" {
		e.Block = s.kind
	}
	if e.Block != "" {
		e.Text += ", in " + e.Block
	}
	margin := fmt.Sprintf("  %d: ", e.Line)
	line, carets := p.excerpt(start, end, r)
	e.Text += ":\n" + margin + line + "\n" + strings.Repeat(" ", len(margin)) + carets + "\n"
}

// widths does not depend on the locale, so that messages are the same everywhere.
var widths = &runewidth.Condition{StrictEmojiNeutral: true}

// excerpt returns a line as it is shown, and the carets to go under it.
func (p *page) excerpt(start, end int, r Range) (line, carets string) {
	var before, marked, after strings.Builder
	tail := ""
	if end-start > longLine {
		if r.Start-leadIn > start {
			for start = r.Start - leadIn; start < r.Start && !utf8.RuneStart(p.text[start]); {
				start++
			}
			before.WriteString("...")
		}
		if start+longLine < end {
			end, tail = start+longLine, "..."
		}
	}
	for at := start; at < end; {
		shown, next := p.piece(at)
		switch {
		case next <= r.Start:
			before.WriteString(shown)
		case at < r.End || at <= r.Start:
			marked.WriteString(shown)
		default:
			after.WriteString(shown)
		}
		at = next
	}
	carets = strings.Repeat(" ", widths.StringWidth(before.String())) + strings.Repeat("^", max(widths.StringWidth(marked.String()), 1))
	return before.String() + marked.String() + after.String() + tail, carets
}

// piece returns how the character or hidden value at an offset is shown, and where it ends.
func (p *page) piece(at int) (string, int) {
	if i := sort.Search(len(p.hidden), func(i int) bool { return p.hidden[i].end > at }); i < len(p.hidden) && p.hidden[i].start <= at {
		if t := p.hidden[i]; p.text[t.start] == '"' {
			return `"` + mask + `"`, t.end
		}
		return mask, p.hidden[i].end
	}
	c, size := utf8.DecodeRuneInString(p.text[at:])
	switch {
	case c == '\t':
		return "    ", at + size
	case unicode.IsControl(c):
		c = utf8.RuneError
	}
	return string(c), at + size
}
