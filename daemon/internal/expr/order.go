package expr

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// This file orders values and tells them apart, for the functions that take many.

// makeOrderable turns values into keys that share one order, since comparing pairs as
// < does would put "10" before "9a" before "9b", and "9" before "10". One number makes
// them all numbers, one time makes them all timestamps, and texts become numbers only
// if all of them read as one. Blank text becomes null.
func makeOrderable(keys []value.Value) (err error) {
	numbers, instants, words := false, false, false
	for _, v := range keys {
		switch kind := v.Kind(); {
		case kind >= value.Geometry:
			return value.Mismatch(v, "a value with an order")
		case kind.IsNumeric():
			numbers = true
		case kind.IsTime():
			instants = true
		case !words && !v.IsBlank():
			words = !value.ReadsAsNumber(v)
		}
	}
	for i, v := range keys {
		switch {
		case v.IsBlank():
			keys[i] = value.Value{}
		case instants:
			keys[i], err = value.AsTime(v, value.Timestamp)
		case numbers || !words:
			keys[i], err = value.AsNumber(v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// An order compares the keys that makeOrderable made, and keeps the first error.
type order struct {
	descending bool
	err        error
}

// compare puts null last, whatever the direction.
func (o *order) compare(a, b value.Value) (n int) {
	switch {
	case a.IsNull() || b.IsNull():
		return int(min(b.Kind(), 1)) - int(min(a.Kind(), 1))
	case a.Kind() == value.Text && b.Kind() == value.Text:
		n = strings.Compare(a.Text(), b.Text())
	case o.err == nil:
		n, _, o.err = value.Compare(a, b)
	}
	if o.descending {
		return -n
	}
	return n
}

// A numbering gives equal values one number, counting from 0 in order of appearance.
// Scalars are equal as the keys of a link are, so 1, 1.0 and "1" are one value.
type numbering struct {
	numbers map[string]int
	key     []byte
}

// numberingOf returns the call's own numbering, empty.
func numberingOf(c *Call) *numbering {
	n := stateOf[numbering](c)
	if n.numbers == nil || len(n.numbers) > 256 { // clearing takes as long as the map once was
		n.numbers = map[string]int{}
	}
	clear(n.numbers)
	return n
}

// stateOf returns the call's State, which starts as the zero T.
func stateOf[T any](c *Call) *T {
	if c.State == nil {
		c.State = new(T)
	}
	return c.State.(*T)
}

func (n *numbering) of(arena *value.Arena, v value.Value) (number int, isNew bool, err error) {
	if n.key, err = appendIdentity(arena, n.key[:0], v); err != nil {
		return 0, false, err
	}
	number, known := n.numbers[string(n.key)]
	if !known {
		number = len(n.numbers)
		n.numbers[arena.Text(append(arena.Scratch(), n.key...)).Text()] = number
	}
	return number, !known, spend(arena, len(n.key))
}

// appendIdentity appends bytes that only equal values share. Each part ends with its
// length and its sort, so that they read back in one way.
func appendIdentity(arena *value.Arena, dst []byte, v value.Value) (_ []byte, err error) {
	start, sort := len(dst), v.Kind()
	switch sort {
	case value.Null:
	case value.Geometry:
		dst, err = value.AppendJSON(dst, v)
	case value.List:
		for i := 0; i < len(v.List()) && err == nil; i++ {
			dst, err = appendIdentity(arena, dst, v.List()[i])
		}
	case value.Object:
		dst, err = appendMembers(arena, dst, v)
	default:
		sort = value.Text
		dst, err = value.AppendKey(dst, v)
	}
	if err == nil {
		err = Afford(arena, len(dst))
	}
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(dst)-start)), byte(sort)), err
}

// appendMembers goes by name, since the order of fields makes no difference.
func appendMembers(arena *value.Arena, dst []byte, object value.Value) ([]byte, error) {
	names, places := object.Shape().Names, make([]int, 0, 32)
	for i := range names {
		places = append(places, i)
	}
	slices.SortFunc(places, func(i, j int) int { return strings.Compare(names[i], names[j]) })
	for _, i := range places {
		member, err := object.Member(i)
		if err == nil {
			dst, err = appendIdentity(arena, dst, value.OfText(names[i]))
		}
		if err == nil {
			dst, err = appendIdentity(arena, dst, member)
		}
		if err != nil {
			return dst, err
		}
	}
	return dst, nil
}
