package value

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Equal reports whether a == b. Text is read as the type of a number, time or
// boolean that it meets, but two texts are equal only if they are the same text.
func Equal(a, b Value) (bool, error) {
	if a.isSmall() && b.isSmall() && a.scale() == b.scale() {
		return a.n == b.n, nil
	}
	if a.kind > b.kind {
		a, b = b, a
	}
	switch {
	case a.kind == Null:
		return b.kind == Null, nil
	case a.kind == Text && b.kind == Text:
		return a.Text() == b.Text(), nil
	case a.kind == Bool && b.kind.IsNumeric(): // 1 and 0, as "1" and "0"
		return Equal(OfInt(a.n), b)
	case a.kind == Bool && (b.kind == Bool || b.kind == Text):
		other, err := AsBool(b)
		return err == nil && other.kind == Bool && a.n == other.n, nil
	case a.kind.IsNumeric() && ReadsAsNumber(b), b.kind.IsTime() && (a.kind == Text || a.kind.IsTime()):
		order, ordered, err := Compare(a, b)
		return ordered && order == 0, err
	case a.kind != b.kind:
		return false, nil
	case a.kind == Geometry:
		return equalGeometry(a, b), nil
	case a.kind == List:
		return equalLists(a.List(), b.List())
	}
	return equalObjects(a, b)
}

func equalLists(a, b []Value) (bool, error) {
	if len(a) != len(b) {
		return false, nil
	}
	for i := range a {
		if equal, err := Equal(a[i], b[i]); !equal {
			return false, err
		}
	}
	return true, nil
}

func equalObjects(a, b Value) (bool, error) {
	names, others := a.Shape().Names, b.Shape().Names
	if len(names) != len(others) {
		return false, nil
	}
	var places map[string]int // needed only if the names are in another order
	if !slices.Equal(names, others) {
		places = make(map[string]int, len(others))
		for i, name := range others {
			places[name] = i
		}
	}
	for i, name := range names {
		j, found := places[name]
		if places == nil {
			j = i
		} else if !found {
			return false, nil
		}
		x, errX := a.Member(i)
		y, errY := b.Member(j)
		if err := cmp.Or(errX, errY); err != nil {
			return false, err
		}
		if equal, err := Equal(x, y); !equal {
			return false, err
		}
	}
	return true, nil
}

// Compare orders a and b as < does. They are not ordered if either is null, or is
// blank text that meets a number or a time.
func Compare(a, b Value) (order int, ordered bool, err error) {
	if x, y, _, ok := align(a, b); ok {
		return cmp.Compare(x, y), true, nil
	}
	switch {
	case a.kind == Null || b.kind == Null:
		return 0, false, nil
	case a.kind == Text && b.kind == Text:
		x, y := ReadsAsNumber(a), ReadsAsNumber(b)
		if x && (y || b.IsBlank()) || y && a.IsBlank() {
			return compareNumbers(a, b)
		}
		return strings.Compare(a.Text(), b.Text()), true, nil
	case a.kind.IsNumeric() && b.kind <= Text && b.kind != Bool, b.kind.IsNumeric() && a.kind == Text:
		return compareNumbers(a, b)
	case a.kind.IsTime() && (b.kind.IsTime() || b.kind == Text), b.kind.IsTime() && a.kind == Text:
		x, errX := AsTime(a, Timestamp)
		y, errY := AsTime(b, Timestamp)
		return cmp.Compare(x.n, y.n), x.kind != Null && y.kind != Null, cmp.Or(errX, errY)
	case a.kind == Bool && b.kind == Bool:
		return cmp.Compare(a.n, b.n), true, nil
	}
	return 0, false, fmt.Errorf("the %s %s and the %s %s have no order", a.kind, a, b.kind, b)
}

func compareNumbers(a, b Value) (int, bool, error) {
	a, errA := AsNumber(a)
	b, errB := AsNumber(b)
	if err := cmp.Or(errA, errB); err != nil || a.kind == Null || b.kind == Null {
		return 0, false, err
	}
	if x, y, _, ok := align(a, b); ok {
		return cmp.Compare(x, y), true, nil
	}
	// Rounding keeps the order, so only numbers that share their nearest float need every digit.
	if x, errX := a.Float64(); errX == nil {
		if y, errY := b.Float64(); errY == nil && (x != y || a.kind == Float && b.kind == Float) {
			return cmp.Compare(x, y), true, nil
		}
	}
	x, errX := a.Decimal()
	y, errY := b.Decimal()
	if err := cmp.Or(errX, errY); err != nil {
		return 0, false, err
	}
	return x.Cmp(y), true, nil
}
