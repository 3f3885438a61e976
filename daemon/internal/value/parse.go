package value

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// ParseJSON reads one JSON value. Unlike a packed one, goroutines may share it.
func ParseJSON(text string) (Value, error) { return new(JSONReader).Read(new(Arena), text) }

// A JSONReader reads JSON values, and gives objects with the same names the same shape.
// The zero JSONReader is ready for use by one goroutine.
type JSONReader struct {
	tokens
	arena  *Arena
	shapes map[string]*Shape // by their names, each after its length
	// Stacks of what the open lists and objects hold so far.
	values []Value
	names  []byte
}

// Read reads one JSON value, which lies in the text and in the arena.
func (p *JSONReader) Read(a *Arena, json string) (Value, error) {
	if p.arena = a; p.start(unsafe.Slice(unsafe.StringData(json), len(json))) { // nothing writes to it
		if v := p.value(0); p.err == nil {
			return v, nil
		}
	}
	return Value{}, p.err
}

func (p *JSONReader) value(depth int) Value {
	switch first := p.next(); first {
	case '[', '{':
		return p.container(first == '{', depth)
	case '"':
		text, inPlace := p.string()
		if inPlace {
			return OfBytes(text)
		}
		return p.arena.Text(append(p.arena.Scratch(), text...))
	case 'n':
		p.word()
		return Value{}
	case 't', 'f':
		p.word()
		return OfBool(first == 't')
	}
	return OfNumberText(stringOf(p.word()))
}

func (p *JSONReader) container(isObject bool, depth int) Value {
	if depth >= MaxDepth {
		p.err = errTooDeep
	}
	values, names := len(p.values), len(p.names)
	defer func() { p.values, p.names = p.values[:values], p.names[:names] }()
	for p.at++; p.err == nil && punctuation[p.next()] != closer; {
		if isObject {
			name, _ := p.string()
			p.names = append(binary.AppendUvarint(p.names, uint64(len(name))), name...)
		}
		v := p.value(depth + 1)
		p.values = append(p.values, v)
	}
	if p.at++; !isObject || p.err != nil {
		return OfList(append(p.arena.Values(len(p.values) - values)[:0], p.values[values:]...))
	}
	object, members := p.arena.Object(p.shape(p.names[names:]))
	copy(members, p.values[values:])
	return object
}

func (p *JSONReader) shape(names []byte) *Shape {
	if shape := p.shapes[string(names)]; shape != nil {
		return shape
	}
	shape := &Shape{Loose: true}
	for in := (Cursor{Rest: names}); len(in.Rest) > 0; {
		shape.Names = append(shape.Names, string(in.Bytes()))
	}
	sorted := slices.Sorted(slices.Values(shape.Names))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			p.err = errRepeated(sorted[i])
			return shape
		}
	}
	if len(p.shapes) == 0 || len(p.shapes) >= 1024 { // names may be data
		p.shapes = map[string]*Shape{}
	}
	p.shapes[string(names)] = shape
	return shape
}
