package value

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"
)

// AsNumber returns v as a Number or a Float. Null and blank text give null.
func AsNumber(v Value) (Value, error) {
	switch v.kind {
	case Number, Float, Null:
		return v, nil
	case Text:
		if number, ok := parseSmall(v.Text()); ok {
			return number, nil
		}
		return ParseNumber(v.Text(), 0)
	}
	return Value{}, Mismatch(v, "a number")
}

// ReadsAsNumber reports whether v is a number, or text that spells one. Text with
// two meanings counts, so that using it is an error instead of a guess.
func ReadsAsNumber(v Value) bool {
	if v.kind != Text {
		return v.kind.IsNumeric()
	}
	if _, ok := parseSmall(v.Text()); ok {
		return true
	}
	text := strings.TrimSpace(v.Text())
	var buffer [48]byte
	return spelling(buffer[:0], text, '.') != nil || spelling(buffer[:0], text, ',') != nil
}

// ParseNumber reads a number as people write it. The decimal mark is '.' or ',', or 0
// to take any spelling that has one meaning. Blank text gives null.
func ParseNumber(written string, mark byte) (Value, error) {
	text := strings.TrimSpace(written)
	if text == "" {
		return Value{}, nil
	}
	var buffer, spare [48]byte
	plain := spelling(buffer[:0], text, cmp.Or(mark, '.'))
	if mark == 0 && (plain == nil || strings.Contains(text, ",")) {
		if other := spelling(spare[:0], text, ','); plain == nil {
			plain = other
		} else if other != nil {
			return Value{}, fmt.Errorf(`%s could be %s or %s; name its decimal mark, as in PARSE_NUMBER(text, ".")`, OfText(written), string(plain), string(other))
		}
	}
	if plain == nil {
		return Value{}, Mismatch(OfText(written), "a number")
	}
	if number, ok := parseSmall(stringOf(plain)); ok {
		return number, nil
	}
	return OfNumberText(string(plain)), nil
}

// spelling appends text as JSON spells it, or returns nil if it is not a number with this mark.
func spelling(dst []byte, text string, mark byte) []byte {
	switch sign, width := utf8.DecodeRuneInString(text); sign {
	case '-', '−':
		dst, text = append(dst, '-'), text[width:]
	case '+':
		text = text[width:]
	}
	start := len(dst)
	dst, text = appendWhole(dst, text, mark)
	var fraction string
	if text != "" && text[0] == mark {
		fraction, text = cutDigits(text[1:])
	}
	if dst == nil || len(dst) == start && fraction == "" || text != "" && !isExponent(text) {
		return nil
	}
	if dst = append(dst[:start], bytes.TrimLeft(dst[start:], "0")...); len(dst) == start {
		dst = append(dst, '0')
	}
	if fraction != "" {
		dst = append(append(dst, '.'), fraction...)
	}
	return append(dst, text...)
}

// appendWhole appends the digits before the mark and returns the rest of the text. They may
// be in groups of three or, with commas, as in India (12,34,567). Other groups give nil.
func appendWhole(dst []byte, text string, mark byte) (_ []byte, rest string) {
	lead, text := cutDigits(text)
	dst = append(dst, lead...)
	separator := separatorAt(text)
	if separator == 0 || separator == rune(mark) {
		return dst, text
	}
	threes, indian := len(lead) <= 3, len(lead) <= 2 && separator == ','
	for more := true; more && (threes || indian); {
		_, width := utf8.DecodeRuneInString(text)
		var group string
		group, text = cutDigits(text[width:])
		dst, more = append(dst, group...), separatorAt(text) == separator
		threes, indian = threes && len(group) == 3, indian && (more && len(group) == 2 || !more && len(group) == 3)
	}
	if lead == "" || lead[0] == '0' || !threes && !indian {
		return nil, ""
	}
	return dst, text
}

// separatorAt returns the sort of group separator that text starts with, or 0.
func separatorAt(text string) rune {
	switch r, _ := utf8.DecodeRuneInString(text); r {
	case '.', ',':
		return r
	case ' ', '\u00a0', '\u202f', '\u2009':
		return ' '
	case '\'', '’':
		return '\''
	}
	return 0
}

func cutDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return text[:n], text[n:]
}

func isExponent(text string) bool {
	if len(text) < 2 || text[0] != 'e' && text[0] != 'E' {
		return false
	}
	if text = text[1:]; text[0] == '-' || text[0] == '+' {
		text = text[1:]
	}
	digits, rest := cutDigits(text)
	return digits != "" && rest == ""
}
