package value

import (
	"errors"
	"slices"
	"strings"
	"unsafe"
)

// ErrDamaged says that packed records do not follow their format.
var ErrDamaged = errors.New("the stored records are damaged")

// A packedColumn holds the values of one path. They are decoded when the first of
// them is read.
type packedColumn struct {
	arena       *Arena
	name        string
	count       int
	page        *page
	start, size int
	parent      *packedColumn
	elements    *packedColumn
	shapes      []Shape
	hasRest     bool

	values  []Value
	objects int
	// owners has, for each value, the number of the parent's object that holds it.
	// It is nil if every object has this member.
	owners  []int32
	indexed bool // the owners of the member columns are known
}

// Unpack returns the records that a Packer packed. They read packed in place and
// decode it into the arena as they are used, so they belong to one goroutine.
func Unpack(packed []byte, a *Arena) ([]Value, error) {
	directory, packed, err := ReadPage(packed, a)
	if err != nil {
		return nil, err
	}
	columns, err := readDirectory(directory, a)
	if err != nil {
		return nil, err
	}
	// The large columns have a page each; then the others fill pages in their order.
	for _, large := range [...]bool{true, false} {
		current, offset := new(page), 0
		for i := range columns {
			c := &columns[i]
			if large != (c.size >= pageBytes) {
				continue
			}
			if offset == current.size && c.size > 0 {
				if current, packed, err = cutPage(packed); err != nil {
					return nil, err
				}
				offset = 0
			}
			c.page, c.start = current, offset
			if offset += c.size; offset > current.size {
				return nil, ErrDamaged
			}
		}
	}
	return columns[0].all()
}

// member returns this column's value in one of the parent's objects.
func (c *packedColumn) member(object int) (Value, error) {
	if c.values == nil {
		if _, err := c.all(); err != nil {
			return Value{}, err
		}
		if c.count != c.parent.objects {
			c.parent.indexMembers()
		}
	}
	if c.owners != nil {
		object, _ = slices.BinarySearch(c.owners, int32(object))
	}
	if object >= len(c.values) {
		return Value{}, ErrDamaged
	}
	return c.values[object], nil
}

// indexMembers finds the owners of all members that some objects lack, in one pass,
// since there can be as many such columns as there are values.
func (c *packedColumn) indexMembers() {
	if c.indexed {
		return
	}
	c.indexed = true
	for _, v := range c.values {
		if v.kind != Object {
			continue
		}
		for _, member := range v.Shape().columns {
			if member.count != c.objects {
				member.owners = append(member.owners, int32(v.n))
			}
		}
	}
}

func (c *packedColumn) all() ([]Value, error) {
	if c.values != nil || c.count == 0 {
		return c.values, nil
	}
	data, err := c.page.read(c.arena)
	if err != nil {
		return nil, err
	}
	var elements []Value
	if c.elements != nil {
		if elements, err = c.elements.all(); err != nil {
			return nil, err
		}
	}
	in, values, objects := Cursor{Rest: data[c.start : c.start+c.size]}, c.arena.Values(c.count), 0
	for i := range values {
		header := in.Uint()
		switch tag, size := header&(1<<tagBits-1), header>>tagBits; {
		case tag == tagText:
			values[i] = OfText(stringOf(in.Take(size)))
		case tag == tagNumber && size > 0:
			values[i] = OfNumberText(stringOf(in.Take(size)))
		case tag == tagObject && size < uint64(len(c.shapes)):
			values[i] = Value{kind: Object, aux: packedObject, ptr: unsafe.Pointer(&c.shapes[size]), n: int64(objects)}
			objects++
		case tag == tagList && size <= uint64(len(elements)):
			values[i], elements = OfList(elements[:size]), elements[size:]
		case tag == tagLiteral && size > 0:
			values[i] = OfBool(size == 2)
		case tag != tagLiteral:
			return nil, ErrDamaged
		}
	}
	if in.Damaged || len(in.Rest) > 0 {
		return nil, ErrDamaged
	}
	if c.values, c.objects = values, objects; c.hasRest {
		c.indexMembers() // while the objects are still packed
		for i, v := range values {
			if values[i], err = c.withRest(v); err != nil {
				c.values = nil
				return nil, err
			}
		}
	}
	return values, nil
}

// withRest gives an object the members that are listed in its last one, if there are any.
func (c *packedColumn) withRest(v Value) (Value, error) {
	if v.kind != Object {
		return v, nil
	}
	names := v.Shape().Names
	own := len(names) - 1
	if own < 0 || names[own] != restName {
		return v, nil
	}
	rest, err := v.Member(own)
	if err != nil || rest.kind != List || rest.n%2 != 0 {
		return v, ErrDamaged
	}
	shape := &Shape{Loose: true, Names: make([]string, own+int(rest.n/2))}
	object, members := c.arena.Object(shape)
	for i := range copy(shape.Names, names[:own]) {
		members[i] = OrFailed(v.Member(i))
	}
	for pair := range slices.Chunk(rest.List(), 2) {
		if pair[0].kind != Text {
			return v, ErrDamaged
		}
		shape.Names[own], members[own] = strings.Clone(pair[0].Text()), pair[1]
		own++
	}
	return object, nil
}
