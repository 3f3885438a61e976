package expr

import (
	"math/bits"
	"unicode"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// This file finds the fields of an object's type, of which there may be thousands.

// A Field is a named part of an object's type.
type Field struct {
	Name string
	Type *Type
}

// places is a hash table of the positions of fields, from 1. Copies of a type that was
// still gaining fields share it, and pass over the later ones. A Go map would cost
// several times as much, for each model that propagates the fields.
type places []int32

// slot leaves out case, spaces, hyphens and underscores, so that the spellings of a name meet.
func (p places) slot(name string) int {
	var hash uint64
	for _, r := range name {
		if r > ' ' && r != '_' && r != '-' && (r < unicode.MaxASCII || !unicode.IsSpace(r)) {
			hash = (hash + uint64(unicode.ToLower(r))) * 0x9e3779b97f4a7c15
		}
	}
	slot, _ := bits.Mul64(hash, uint64(len(p)))
	return int(slot)
}

// Add appends a field to a type that is being made.
func (t *Type) Add(name string, field *Type) {
	first := len(t.Fields)
	if t.Fields = append(t.Fields, Field{name, field}); 2*len(t.Fields) > len(t.places) {
		t.places, first = make(places, 1<<bits.Len(uint(3*cap(t.Fields)))), 0
	}
	for i := first; i < len(t.Fields); i++ {
		slot := t.places.slot(t.Fields[i].Name)
		for t.places[slot] != 0 {
			slot = (slot + 1) & (len(t.places) - 1)
		}
		t.places[slot] = int32(i + 1)
	}
}

// find returns the position of a name, else that of the first which value.SameName
// takes for it, with the number of those.
func (t *Type) find(name string) (position, loose int) {
	if position = -1; len(t.places) == 0 {
		return position, 0
	}
	for slot := t.places.slot(name); t.places[slot] != 0; slot = (slot + 1) & (len(t.places) - 1) {
		switch i := int(t.places[slot]) - 1; {
		case i >= len(t.Fields):
		case t.Fields[i].Name == name:
			return i, 0
		case value.SameName(t.Fields[i].Name, name):
			if loose++; position < 0 {
				position = i
			}
		}
	}
	return position, loose
}

// Position returns where a field is in Fields, or -1. A source's schema takes the
// spellings that its records do.
func (t *Type) Position(name string) int {
	if i, loose := t.find(name); loose == 0 || t.Declared {
		return i
	}
	return -1
}

// Spelling returns a name as the type has it, if just one field differs from it only in
// spelling, as a column does whose case a warehouse has changed.
func (t *Type) Spelling(name string) string {
	fields := innermost(t)
	if i, loose := fields.find(name); loose == 1 && !t.Has(name) {
		return fields.Fields[i].Name
	}
	return name
}

// Has reports whether the type of an object names this field.
func (t *Type) Has(name string) bool { return t.Position(name) >= 0 }

// FieldNames lists the known fields of an object, or of the objects in a list.
func (t *Type) FieldNames() []string {
	fields := innermost(t).Fields
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}
