package expr

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	endToken tokenKind = iota
	nameToken
	numberToken
	textToken
	symbolToken
)

type span struct{ start, end int }

type token struct {
	span
	kind tokenKind
	text string // of a text literal, with its escapes resolved
}

var (
	symbols      = strings.Fields("|| && == != <= >= < > + - * / % ^ ! = ( ) [ ] { } , : .")
	numberPrefix = regexp.MustCompile(`^(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?`)
	escapes      = map[byte]byte{'\\': '\\', '"': '"', '\'': '\'', 'n': '\n', 't': '\t'}
	// strangers are habits from other languages, with what to write instead.
	strangers = []struct{ prefix, remedy string }{
		{"<>", "Write != for “not equal”."},
		{"**", "Write ^ for a power."},
		{"&", "Write && for “and”, or CONCAT to join text."},
		{"|", "Write || for “or”."},
		{";", "Separate arguments with commas."},
		{"?", "Write IF(condition, a, b) for a choice, or COALESCE(a, b) for a default."},
		{"“", `Write text in straight quotes: "text".`},
		{"‘", `Write text in straight quotes: 'text'.`},
		{"#", "For Python, # must be the first character of the expression."},
	}
)

// scan returns the token at or after offset.
func scan(text string, offset int, afterValue bool) (token, *Problem) {
	rest := strings.TrimLeftFunc(text[offset:], unicode.IsSpace)
	start := len(text) - len(rest)
	take := func(kind tokenKind, n int) (token, *Problem) {
		return token{span{start, start + n}, kind, rest[:n]}, nil
	}
	first, width := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return take(endToken, 0)
	case first == '"' || first == '\'':
		return scanText(text, start)
	case first == '_' || unicode.IsLetter(first):
		return take(nameToken, len(rest)-len(strings.TrimLeftFunc(rest, inName)))
	case '0' <= first && first <= '9', first == '.' && !afterValue:
		if number := numberPrefix.FindString(rest); number != "" {
			return take(numberToken, len(number))
		}
	}
	remedy := `A field whose name holds such a character is read as source["its name"].`
	for _, s := range strangers {
		if rest[0] == s.prefix[0] && strings.HasPrefix(rest, s.prefix) && !strings.HasPrefix(rest, "&&") && !strings.HasPrefix(rest, "||") {
			return token{}, problem(span{start, start + len(s.prefix)}, "Unexpected "+s.prefix, "%s", s.remedy)
		}
	}
	for _, symbol := range symbols {
		if rest[0] == symbol[0] && strings.HasPrefix(rest, symbol) {
			return take(symbolToken, len(symbol))
		}
	}
	return token{}, problem(span{start, start + width}, "Unexpected character", "%q has no meaning here. %s", first, remedy)
}

func inName(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func scanText(text string, start int) (token, *Problem) {
	var content []byte
	for i := start + 1; i < len(text); i++ {
		c := text[i]
		if c == text[start] {
			return token{span{start, i + 1}, textToken, string(content)}, nil
		}
		// Any other backslash stays, so that regular expressions read as written.
		if c == '\\' && i+1 < len(text) && escapes[text[i+1]] != 0 {
			i++
			c = escapes[text[i]]
		}
		content = append(content, c)
	}
	return token{}, problem(span{start, start + 1}, "Unclosed text", "This text never ends. Add the closing %c.", text[start])
}
