package expr

import "github.com/reprise-data/reprise/daemon/internal/value"

// This file finds values in lists and names in objects. One that is long, and is
// searched again and again, gets an index.

const (
	shortEnough = 12 // to go through
	oftenEnough = 8  // for an index to pay
)

// A listIndex has the positions of a list's elements, by what equal values share.
type listIndex struct {
	searches int
	places   map[likeness][]int // nil until it is built, and if some element has no likeness
}

// A likeness is the same for two texts or numbers that are equal, and seldom for others.
type likeness struct {
	text   string
	number float64
}

// likenessOf reports false for a value that == may read in another way, or fail on.
func likenessOf(v value.Value) (likeness, bool) {
	if !value.ReadsAsNumber(v) {
		if v.Kind() != value.Text {
			return likeness{}, false
		}
		return likeness{text: v.Text()}, true
	}
	number, err := value.AsFloat(v)
	return likeness{number: number.Float()}, err == nil
}

// candidates returns the only positions that can hold the key, if the index can tell.
func (x *listIndex) candidates(list []value.Value, key value.Value) ([]int, bool) {
	if x == nil || len(list) <= shortEnough {
		return nil, false
	}
	if x.searches++; x.searches == oftenEnough {
		x.places = placesOf(list)
	}
	if x.places == nil {
		return nil, false
	}
	like, has := likenessOf(key)
	return x.places[like], has
}

func placesOf(list []value.Value) map[likeness][]int {
	places := make(map[likeness][]int, len(list))
	for i, element := range list {
		if like, has := likenessOf(element); has {
			places[like] = append(places[like], i)
		} else if !element.IsNull() {
			return nil
		}
	}
	return places
}

// eachMatch visits the positions at which a list argument holds the key, until visit wants no more.
func (c *Call) eachMatch(argument int, key value.Value, visit func(i int) (more bool, err error)) error {
	list := c.Args[argument].List()
	places, indexed := c.args[argument].index.candidates(list, key)
	n := len(list)
	if indexed {
		n = len(places)
	}
	for visited := range n {
		i := visited
		if indexed {
			i = places[visited]
		}
		equal, err := value.Equal(key, list[i])
		more := true
		if equal && err == nil {
			more, err = visit(i)
		}
		if err != nil || !more {
			c.Arena.Charge(visited)
			return err
		}
	}
	return spend(c.Arena, n)
}

// positionIn counts from 1, and gives 0 for a value that is not in a list argument.
func (c *Call) positionIn(argument int, v value.Value) (position int, err error) {
	err = c.eachMatch(argument, v, func(i int) (bool, error) {
		position = i + 1
		return false, nil
	})
	return position, err
}

// fieldNamed reads a field whose name is data.
func fieldNamed(arena *value.Arena, v value.Value, name string) (value.Value, error) {
	key := value.Key{Name: name}
	return key.Get(arena, v)
}
