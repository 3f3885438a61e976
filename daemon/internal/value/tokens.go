package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deeply the lists and objects of a record may nest.
const MaxDepth = 256

var errTooDeep = fmt.Errorf("it is nested deeper than the limit of %d levels", MaxDepth)

func errRepeated(name string) error {
	return fmt.Errorf("an object has the name %s twice", OfText(name))
}

// tokens moves through a JSON value that jsontext has accepted. jsontext checks a whole
// value much faster than it hands out tokens, and valid text needs only to be cut.
type tokens struct {
	decoder jsontext.Decoder
	input   bytes.Buffer

	text    []byte
	at      int
	escape  int // no backslash lies between at and here
	scratch []byte
	// err ends the reading of a value that is valid, but too deep or has a name twice.
	err error
}

// start checks the value at the start of text, and returns where it ends.
func (t *tokens) start(text []byte) (end int, err error) {
	t.input = *bytes.NewBuffer(text) // which the decoder reads in place
	// Readers notice a repeated name for less than the decoder does.
	t.decoder.Reset(&t.input, jsontext.AllowDuplicateNames(true))
	t.text, err = t.decoder.ReadValue()
	t.at, t.escape, t.err = 0, -1, nil
	return int(t.decoder.InputOffset()), err
}

// checkNames has the decoder look for a name that an object has twice.
func (t *tokens) checkNames() {
	t.input = *bytes.NewBuffer(t.text)
	t.decoder.Reset(&t.input)
	_, err := t.decoder.ReadValue()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		t.err = errRepeated(syntax.JSONPointer.LastToken())
	}
}

const separator, closer = 1, 2

var punctuation = [256]byte{' ': separator, '\t': separator, '\r': separator, '\n': separator, ',': separator, ':': separator, ']': closer, '}': closer}

// next moves to the next token, and returns its first byte.
func (t *tokens) next() byte {
	at := t.at
	for punctuation[t.text[at]] == separator {
		at++
	}
	t.at = at
	return t.text[at]
}

// word takes a number, null, true or false.
func (t *tokens) word() []byte {
	rest, n := t.text[t.at:], 1
	for n < len(rest) && punctuation[rest[n]] == 0 {
		n++
	}
	t.at += n
	return rest[:n]
}

// string takes a string and returns its text. Unless that lies in place, it lasts only
// until the next one.
func (t *tokens) string() (text []byte, inPlace bool) {
	start := t.at + 1
	end := start + bytes.IndexByte(t.text[start:], '"')
	if end > t.escape {
		if t.escape = start + bytes.IndexByte(t.text[start:], '\\'); t.escape < start {
			t.escape = len(t.text)
		}
	}
	if end < t.escape {
		t.at = end + 1
		return t.text[start:end], true
	}
	for end = t.escape; t.text[end] != '"'; end++ {
		if t.text[end] == '\\' {
			end++
		}
	}
	t.at = end + 1
	t.scratch, _ = jsontext.AppendUnquote(t.scratch[:0], t.text[start-1:t.at]) // it has been checked
	return t.scratch, false
}

// explainJSON words the decoder's errors for users.
func explainJSON(err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("invalid JSON: it ends before it is complete")
	case !isSyntax:
		return fmt.Errorf("invalid JSON: %w", err)
	case strings.Contains(syntax.Err.Error(), "max depth"):
		return explainJSON(errTooDeep)
	case strings.Contains(syntax.Err.Error(), "UTF-8"):
		return fmt.Errorf("invalid JSON at byte %d: the text is not UTF-8; save it as UTF-8, or set the source's encoding", syntax.ByteOffset+1)
	}
	return fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
}
