package expr

import "github.com/reprise-data/reprise/daemon/internal/value"

// tails hold the last long text and list that REDUCE's lambda has joined. What starts
// with one is appended to it, so that building step by step takes linear time and
// memory. They are not in the arena, and no part of them is ever written twice.
type tails struct {
	text []byte
	list []value.Value
}

// takes reports whether v is a text or a list that costs more to copy than to keep.
// The nil tails take nothing.
func (t *tails) takes(v value.Value) bool {
	return t != nil && (v.Kind() == value.Text && len(v.Text()) >= 256 || v.Kind() == value.List && len(v.List()) >= 16)
}

// join returns what it takes, followed by more of the same kind.
func (t *tails) join(arena *value.Arena, start, more value.Value) (value.Value, error) {
	if start.Kind() == value.Text {
		err := extend(arena, &t.text, textBytes(start.Text()), textBytes(more.Text()), 1)
		return value.OfBytes(t.text), err
	}
	err := extend(arena, &t.list, start.List(), more.List(), valueBytes)
	return value.OfList(t.list), err
}

func extend[T any](arena *value.Arena, tail *[]T, start, more []T, size int) error {
	if len(*tail) != len(start) || &(*tail)[0] != &start[0] {
		if err := spend(arena, len(start)*size); err != nil {
			return err
		}
		*tail = append([]T(nil), start...)
	}
	err := spend(arena, len(more)*size)
	if err == nil {
		*tail = append(*tail, more...)
	}
	return err
}
