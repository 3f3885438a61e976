package value

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-json"
)

// MaxDepth is how deeply the lists and objects of a record may nest.
const MaxDepth = 256

var errTooDeep = fmt.Errorf("invalid JSON: it is nested deeper than the limit of %d levels", MaxDepth)

func errRepeated(name string) error {
	return fmt.Errorf("invalid JSON: an object has the name %s twice", OfText(name))
}

// tokens moves through a JSON value that a library has found valid. Checking a whole value
// costs a quarter of what handing out its tokens does, and valid text needs only to be cut.
type tokens struct {
	text    []byte
	at      int
	scratch []byte
	// err ends the reading. What is left to find are depth, repeated names and lone surrogates.
	err error
}

// start reports whether text is one JSON value.
func (t *tokens) start(text []byte) bool {
	t.text, t.at, t.err = text, 0, nil
	if !json.Valid(text) || !utf8.Valid(text) {
		t.err = cmp.Or(fault(text), errors.New("invalid JSON"))
	}
	return t.err == nil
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
	end := start + plainBytes(t.text[start:])
	for inPlace = true; t.text[end] != '"'; end++ {
		if t.text[end] == '\\' {
			end, inPlace = end+1, false
		}
	}
	if t.at = end + 1; inPlace {
		return t.text[start:end], true
	}
	var err error
	if t.scratch, err = jsontext.AppendUnquote(t.scratch[:0], t.text[start-1:t.at]); err != nil {
		t.err = cmp.Or(fault(t.text), err)
	}
	return t.scratch, false
}

// plainBytes counts bytes that are neither quotes nor backslashes, eight at a time. Most
// strings are so short that a call of bytes.IndexByte costs more.
func plainBytes(text []byte) (n int) {
	const ones = 0x0101010101010101
	for ; len(text) >= 8; n, text = n+8, text[8:] {
		word := binary.LittleEndian.Uint64(text)
		quotes, backslashes := word^('"'*ones), word^('\\'*ones) // with a zero byte for each
		if found := ((quotes - ones) | (backslashes - ones)) &^ word & (0x80 * ones); found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	return n
}

// fault says what is wrong with a JSON value, or returns nil. jsontext is the slower
// library, but it is strict and knows the place.
func fault(text []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	_, err := decoder.ReadValue()
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch end := decoder.InputOffset(); {
	case err == nil && len(bytes.Trim(text[end:], " \t\r\n")) > 0:
		return fmt.Errorf("invalid JSON at byte %d: more text follows the value", end+1)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("invalid JSON: it ends before it is complete")
	case !isSyntax:
		return err
	case errors.Is(err, jsontext.ErrDuplicateName):
		return errRepeated(syntax.JSONPointer.LastToken())
	case strings.Contains(syntax.Err.Error(), "max depth"):
		return errTooDeep
	case strings.Contains(syntax.Err.Error(), "UTF-8"):
		return fmt.Errorf("invalid JSON at byte %d: the text is not UTF-8; save it as UTF-8, or set the source's encoding", syntax.ByteOffset+1)
	}
	return fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
}
