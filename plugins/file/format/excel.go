package format

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var errEnough = errors.New("enough rows have been seen")

// Excel reads one sheet of a workbook as Delimited would read it, with each cell
// as its value instead of as it is shown.
func Excel(open Open, options Options, emit func(Item) error) error {
	f, err := openWhole(open)
	if err != nil {
		return err
	}
	defer f.Close()
	if f.Size() == 0 {
		return nil
	}
	book, err := openWorkbook(f)
	if err != nil {
		return err
	}
	defer book.close()
	chosen, err := book.choose(options)
	if err != nil || len(chosen.start) == 0 {
		return err
	}
	return readTable(options, emit, func(t *table) error {
		return book.readSheet(chosen.sheet, func(r *sheetRow) error {
			if r.line < chosen.start[0].line {
				return nil
			}
			return t.useSheetRow(r)
		})
	})
}

func (t *table) useSheetRow(r *sheetRow) error {
	// A sheet leaves out the empty cells at the end of a row, and of the header.
	for len(r.cells) < len(t.header) {
		r.add("", false)
	}
	for t.header != nil && len(t.header) < len(r.cells) {
		name := "column_" + strconv.Itoa(len(t.header)+1)
		t.header = append(t.header, heading{key: keyOf(name), unnamed: true})
	}
	t.current, t.typed, t.at = &r.row, r.typed, Item{Text: r.text, Line: r.line, End: r.line}
	if r.uncomputed == "" || t.header == nil {
		return t.use()
	}
	item := t.record()
	item.Reason = fmt.Sprintf("the formula in %s has no saved result: open the workbook in a spreadsheet program and save it", r.uncomputed)
	return t.reject(item)
}

// candidate is a sheet and its first rows, from the header on.
type candidate struct {
	sheet
	start sample
}

func (c candidate) hasTable() bool {
	return len(c.start) > 1 && c.start[0].filled() > 1 && c.start[1:].mostly(func(r sampleRow) bool { return r.filled() > 1 })
}

// choose returns the sheet that the options name, or else the only one with a table.
func (b *workbook) choose(options Options) (candidate, error) {
	if options.Sheet != "" {
		// Excel itself tells sheets apart whatever their letter case.
		i := slices.IndexFunc(b.sheets, func(s sheet) bool {
			return strings.EqualFold(strings.TrimSpace(s.Name), strings.TrimSpace(options.Sheet))
		})
		if i < 0 {
			return candidate{}, fmt.Errorf("it has no sheet %q, which the setting `sheet` names; it has %s", options.Sheet, namesOf(b.sheets))
		}
		c, err := b.sample(b.sheets[i], options.HeaderRow)
		if err == nil && len(c.start) == 0 && options.HeaderRow > 1 {
			err = errNoHeader(options.HeaderRow)
		}
		return c, err
	}
	var filled, tables []candidate
	for _, s := range b.sheets {
		if s.State != "" && s.State != "visible" {
			continue
		}
		c, err := b.sample(s, options.HeaderRow)
		if err != nil {
			return c, err
		}
		if len(c.start) > 0 {
			filled = append(filled, c)
		}
		if c.hasTable() {
			tables = append(tables, c)
		}
	}
	if len(tables) == 0 {
		tables = filled
	}
	switch {
	case len(tables) == 0 && options.HeaderRow > 1:
		return candidate{}, errNoHeader(options.HeaderRow)
	case len(tables) == 0:
		return candidate{}, nil
	case len(tables) > 1:
		return candidate{}, fmt.Errorf("several of its sheets have rows (%s): name one, such as sheet = %q, and give each other a source of its own", namesOf(tables), tables[0].Name)
	case len(filled) > 1:
		options.warn("of the sheets %s, only %q has a table and was read; the setting `sheet` can say so", namesOf(filled), tables[0].Name)
	}
	return tables[0], nil
}

func namesOf[S interface{ quoted() string }](sheets []S) string {
	names := make([]string, len(sheets))
	for i, s := range sheets {
		names[i] = s.quoted()
	}
	return strings.Join(names, ", ")
}

func (b *workbook) sample(from sheet, headerRow int64) (candidate, error) {
	var (
		s     sample
		size  int
		width int
		first = maxSheetColumns // the leftmost that is filled
	)
	err := b.readSheet(from, func(r *sheetRow) error {
		if r.line < headerRow || r.isEmpty() {
			return nil
		}
		found := sampleRow{line: r.line, afterGap: len(s) > 0 && r.line > s[len(s)-1].line+1}
		for i := range r.cells {
			if found.cells = append(found.cells, string(r.cells[i])); len(r.cells[i]) > 0 {
				first = min(first, i)
			}
		}
		s, size, width = append(s, found), size+len(r.text), max(width, len(r.cells))
		if len(s) == sampleRows || size > sampleBytes && len(s) > 1 {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return candidate{}, err
	}
	// As a spreadsheet would save them as text: all of one width, with no margin.
	for i, r := range s {
		s[i].cells = append(r.cells, make([]string, width-len(r.cells))...)[first:]
	}
	if headerRow == 0 {
		s = s[s.header():]
	}
	return candidate{from, s}, nil
}
