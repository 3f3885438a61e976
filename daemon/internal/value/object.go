package value

import (
	"fmt"
	"sync/atomic"
	"unsafe"
)

// A Shape is the names of an object's members, shared by all objects that have them.
type Shape struct {
	Names []string // distinct
	// Loose is set for objects from outside, whose names are matched as SameName does.
	Loose bool

	columns  []*packedColumn // of a packed object, one per name
	searches atomic.Int32
	index    atomic.Pointer[NameIndex]
}

const packedObject = 1 // in aux: ptr is the Shape, and n the object's number in its column

// Object returns an object of this shape, and its members for the caller to fill.
func (a *Arena) Object(shape *Shape) (Value, []Value) {
	values := a.Values(1 + len(shape.Names))
	values[0].ptr = unsafe.Pointer(shape)
	return Value{kind: Object, ptr: unsafe.Pointer(&values[0])}, values[1:]
}

// Shape returns the shape of an Object.
func (v Value) Shape() *Shape {
	if v.aux == packedObject {
		return (*Shape)(v.ptr)
	}
	return (*Shape)((*Value)(v.ptr).ptr)
}

// Member returns the member of an Object that is named Shape().Names[i].
func (v Value) Member(i int) (Value, error) {
	if v.aux == packedObject {
		return (*Shape)(v.ptr).columns[i].member(int(v.n))
	}
	return unsafe.Slice((*Value)(v.ptr), i+2)[i+1].Result()
}

// Result undoes OrFailed.
func (v Value) Result() (Value, error) {
	if v.kind == failure {
		return Value{}, *(*error)(v.ptr)
	}
	return v, nil
}

// OrFailed returns v, or Failed(err) if there is an error: the form in which a
// result becomes a member.
func OrFailed(v Value, err error) Value {
	if err != nil {
		return Failed(err)
	}
	return v
}

// A Key reads one name from objects. It remembers where the last shape had it, so
// it belongs to one goroutine.
type Key struct {
	Name  string
	shape *Shape
	index int
}

// Find returns the position of the key in an Object, or -1.
func (k *Key) Find(object Value) (int, error) {
	if shape := object.Shape(); shape != k.shape {
		index, err := shape.Find(k.Name)
		if err != nil {
			return -1, err
		}
		k.shape, k.index = shape, index
	}
	return k.index, nil
}

// Get returns a field of an object, or the list of that field for a list. A field
// that is missing, or of null, is null.
func (k *Key) Get(a *Arena, v Value) (Value, error) {
	switch v.kind {
	case Object:
		if v.Shape() != k.shape {
			if _, err := k.Find(v); err != nil {
				return Value{}, err
			}
		}
		if k.index < 0 {
			return Value{}, nil
		}
		return v.Member(k.index)
	case List:
		fields := a.Values(int(v.n))
		for i, element := range v.List() {
			field, err := k.Get(a, element)
			if err != nil {
				return Value{}, err
			}
			fields[i] = field
		}
		return OfList(fields), nil
	}
	if v.IsBlank() {
		return Value{}, nil
	}
	return Value{}, Mismatch(v, fmt.Sprintf("an object, so it has no field %q", k.Name))
}

// Find returns the position of a name, or -1. It fails if two names match loosely
// and none exactly.
func (s *Shape) Find(name string) (int, error) {
	if index := s.indexed(); index != nil {
		if i, loose := index.Find(name, len(s.Names), s.name); loose == 0 || loose == 1 && s.Loose {
			return i, nil
		}
	}
	for i, own := range s.Names {
		if own == name {
			return i, nil
		}
	}
	found := -1
	if !s.Loose {
		return found, nil
	}
	for i, own := range s.Names {
		if !SameName(own, name) {
			continue
		}
		if found >= 0 {
			return -1, fmt.Errorf("%q could mean %q or %q; write the exact name, as in [%[2]q]", name, s.Names[found], own)
		}
		found = i
	}
	return found, nil
}

// indexed returns the index of a wide shape, once it has been searched often.
func (s *Shape) indexed() *NameIndex {
	const wide, often = 32, 8
	index := s.index.Load()
	if index == nil && len(s.Names) > wide && s.searches.Add(1) == often {
		index = new(NameIndex)
		index.Add(len(s.Names), len(s.Names), s.name)
		s.index.Store(index)
	}
	return index
}

func (s *Shape) name(i int) string { return s.Names[i] }

// A Merger lays objects over one another. It remembers the last pair of shapes, so
// it belongs to one goroutine.
type Merger struct {
	under, over, merged *Shape
	places              []int // in merged, of each name of over
}

// Merge returns the members of under, in their order, replaced and followed by
// those of over. Both are Objects.
func (m *Merger) Merge(a *Arena, under, over Value) Value {
	if under.Shape() != m.under || over.Shape() != m.over {
		m.plan(under.Shape(), over.Shape())
	}
	merged, members := a.Object(m.merged)
	for i := range m.under.Names {
		members[i] = OrFailed(under.Member(i))
	}
	for i, place := range m.places {
		members[place] = OrFailed(over.Member(i))
	}
	return merged
}

func (m *Merger) plan(under, over *Shape) {
	merged := &Shape{Loose: under.Loose || over.Loose}
	places := make(map[string]int, len(under.Names))
	m.under, m.over, m.merged, m.places = under, over, merged, m.places[:0]
	for i, name := range under.Names {
		places[name] = i
		merged.Names = append(merged.Names, name)
	}
	for _, name := range over.Names {
		place, replaces := places[name]
		if !replaces {
			place = len(merged.Names)
			merged.Names = append(merged.Names, name)
		}
		m.places = append(m.places, place)
	}
}
