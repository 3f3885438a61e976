package format

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/reprise-data/reprise/sdk"
)

const maxSheetColumns = 16384

// sheetRow is a row of a sheet, up to its last filled cell.
type sheetRow struct {
	row
	typed      []bool
	line       int64
	uncomputed string // a cell whose formula has no saved result
}

func (r *sheetRow) add(text string, typed bool) {
	r.text = append(r.text, text...)
	r.cells, r.typed = append(r.cells, r.text[len(r.text)-len(text):]), append(r.typed, typed)
}

// cell is a cell as the sheet has it.
type cell struct {
	column      int // from 1
	place, kind string
	style       int
	value       []byte
	formula     bool
}

func attribute(element *xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

var errOutOfOrder = damaged(errors.New("its rows or cells are out of order"))

func (b *workbook) readSheet(s sheet, visit func(*sheetRow) error) error {
	var (
		r sheetRow
		c cell
	)
	return b.walk(s.part, "row", func(element *xml.StartElement) error {
		switch element.Name.Local {
		case "row":
			line, err := strconv.ParseInt(attribute(element, "r"), 10, 64)
			if err != nil { // the number may be left out
				line = r.line + 1
			}
			if line <= r.line {
				return errOutOfOrder
			}
			r = sheetRow{row: row{text: r.text[:0], cells: r.cells[:0]}, typed: r.typed[:0], line: line}
			c.column = 0
		case "c":
			c = cell{column: c.column + 1, place: attribute(element, "r"), kind: attribute(element, "t"), value: c.value[:0]}
			if style := attribute(element, "s"); style != "" {
				c.style, _ = strconv.Atoi(style)
			}
			if c.place != "" {
				c.column = columnOf(c.place)
			}
		}
		return nil
	}, func(name string, text []byte) error {
		switch name {
		case "v", "t":
			c.value = append(c.value, text...)
		case "f":
			c.formula = true
		case "c":
			return b.addCell(&r, &c)
		case "row":
			return visit(&r)
		}
		return nil
	})
}

// columnOf returns 28 for AB7.
func columnOf(place string) (column int) {
	for _, letter := range []byte(place) {
		if letter < 'A' || letter > 'Z' || column > maxSheetColumns {
			break
		}
		column = 26*column + int(letter-'A') + 1
	}
	return column
}

func (b *workbook) addCell(r *sheetRow, c *cell) (err error) {
	// Programs that cannot compute a formula save nothing, or a zero.
	if c.formula && (len(c.value) == 0 && c.kind != "str" || b.uncomputed && string(c.value) == "0") {
		r.uncomputed = cmp.Or(r.uncomputed, c.place, "one of its cells")
	}
	if len(c.value) == 0 {
		return nil
	}
	if c.column <= len(r.cells) || c.column > maxSheetColumns {
		return errOutOfOrder
	}
	text, typed := string(c.value), true
	switch c.kind {
	case "s":
		text, err = b.shared.text(strings.TrimSpace(text))
		fallthrough
	case "str", "inlineStr":
		text, typed = unescape(text), false
	case "b":
		text = strconv.FormatBool(text == "1" || strings.EqualFold(text, "true"))
	case "d":
		text = b.look(c.style).isoDate(text)
	case "e": // such as #N/A
	default:
		text = b.look(c.style).number(text, b.from1904)
	}
	if len(r.text)+len(text) > sdk.MaxRecordBytes {
		return fmt.Errorf("row %d cannot be read: %w", r.line, errTooLarge)
	}
	for len(r.cells) < c.column-1 {
		r.add("", false)
	}
	r.add(text, typed)
	return err
}

var escape = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// unescape restores the characters that XML cannot hold. Line ends become \n, as
// in delimited text.
func unescape(text string) string {
	if strings.Contains(text, "_x") {
		text = escape.ReplaceAllStringFunc(text, func(escaped string) string {
			code, _ := strconv.ParseUint(escaped[2:6], 16, 16) // it has matched
			return string(rune(code))
		})
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
