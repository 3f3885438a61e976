package expr

// This file finds the fields of an object's type, of which there may be thousands.

// A Field is a named part of an object's type.
type Field struct {
	Name string
	Type *Type
}

// Add appends a field to a type that is being made.
func (t *Type) Add(name string, field *Type) {
	t.Fields = append(t.Fields, Field{name, field})
	t.places.Add(len(t.Fields), cap(t.Fields), t.name)
}

func (t *Type) find(name string) (position, loose int) {
	return t.places.Find(name, len(t.Fields), t.name)
}

func (t *Type) name(i int) string { return t.Fields[i].Name }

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
