package value

import (
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// SameName reports whether two names differ at most in letter case, outer spaces,
// and a space or hyphen for an underscore.
func SameName(a, b string) bool {
	a, b = strings.TrimSpace(a), strings.TrimSpace(b)
	for a != "" && b != "" {
		x, m := utf8.DecodeRuneInString(a)
		y, n := utf8.DecodeRuneInString(b)
		if x != y && foldName(x) != foldName(y) {
			return false
		}
		a, b = a[m:], b[n:]
	}
	return a == b
}

func foldName(r rune) rune {
	if r == '-' || unicode.IsSpace(r) {
		return '_'
	}
	return unicode.ToLower(r)
}

// A NameIndex is a hash table of the positions, from 1, in a list of names. Copies of a
// list that was still growing share it, and pass over the later names. A Go map would
// cost several times as much, for each model that propagates thousands of fields.
type NameIndex []int32

// slot leaves out case, spaces, hyphens and underscores, so that the spellings of a name meet.
func (x NameIndex) slot(name string) int {
	var hash uint64
	for _, r := range name {
		if r > ' ' && r != '_' && r != '-' && (r < unicode.MaxASCII || !unicode.IsSpace(r)) {
			hash = (hash + uint64(unicode.ToLower(r))) * 0x9e3779b97f4a7c15
		}
	}
	slot, _ := bits.Mul64(hash, uint64(len(x)))
	return int(slot)
}

// Add enters the last of count names, or all of them if it has to grow. It then grows
// to hold as many as room.
func (x *NameIndex) Add(count, room int, nameAt func(int) string) {
	first := count - 1
	if 2*count > len(*x) {
		*x, first = make(NameIndex, 1<<bits.Len(uint(3*room))), 0
	}
	for slots, i := *x, first; i < count; i++ {
		slot := slots.slot(nameAt(i))
		for slots[slot] != 0 {
			slot = (slot + 1) & (len(slots) - 1)
		}
		slots[slot] = int32(i + 1)
	}
}

// Find returns the position of a name among the first count, else that of the first which
// SameName takes for it, with the number of those.
func (x NameIndex) Find(name string, count int, nameAt func(int) string) (position, loose int) {
	if position = -1; len(x) == 0 {
		return position, 0
	}
	for slot := x.slot(name); x[slot] != 0; slot = (slot + 1) & (len(x) - 1) {
		switch i := int(x[slot]) - 1; {
		case i >= count:
		case nameAt(i) == name:
			return i, 0
		case SameName(nameAt(i), name):
			if loose++; position < 0 {
				position = i
			}
		}
	}
	return position, loose
}
