package format

import (
	"encoding/binary"
	"math/bits"

	"github.com/go-json-experiment/json/jsontext"
)

const eachByte = 0x0101010101010101

// indexSpecial returns the index, from i on, of the first byte that JSON escapes
// or that is the ASCII character also; or else len(text). Line ends are among them.
func indexSpecial(text []byte, i int, also byte) int {
	for ; i+8 <= len(text); i += 8 {
		w := binary.LittleEndian.Uint64(text[i:])
		// A borrow can mark a byte wrongly, but only after one that is marked rightly.
		found := (w - ' '*eachByte) | (w ^ '"'*eachByte - eachByte) | (w ^ '\\'*eachByte - eachByte) | (w ^ uint64(also)*eachByte - eachByte)
		if found &= ^w & (0x80 * eachByte); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' && text[i] != also {
		i++
	}
	return i
}

// appendString quotes text that is known to be UTF-8.
func appendString(dst, text []byte) []byte {
	if indexSpecial(text, 0, '"') == len(text) {
		return append(append(append(dst, '"'), text...), '"')
	}
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}

// keyOf returns a member's name as JSON, with a comma before it and the colon after.
func keyOf(name string) []byte { return append(appendString([]byte{','}, []byte(name)), ':') }

// enclose puts brackets around what dst holds from start on, which is empty or
// begins with a comma.
func enclose(dst []byte, start int, brackets string) []byte {
	if len(dst) == start {
		return append(dst, brackets...)
	}
	dst[start] = brackets[0]
	return append(dst, brackets[1])
}
