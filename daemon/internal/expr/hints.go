package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/spelling"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// This file words what is said of an unknown name or field, here and in Python.

// NoName says that a name is not in scope, and what may have been meant, which may be
// one of the others. If nothing is near, it lists the names, and then the ending.
func (s *Scope) NoName(name string, others []string, ending string) string {
	lack, names := "There is no name "+name+" here.", s.budget().Candidates(s.Names)
	if s.budget() != nil && names == nil {
		return lack
	}
	for _, holder := range []string{"result", "merged", "source"} {
		if node := s.Lookup(holder); node != nil && node.Type.Has(name) {
			return fmt.Sprintf("%s Did you mean %s.%s?", lack, holder, name)
		}
	}
	return lack + " " + spelling.Hint(name, slices.Concat(names, others), "The names are: "+some(names, 30)+ending)
}

// NoField says that what is written as holder, and has the type t, lacks a field.
func (s *Scope) NoField(holder string, t *Type, name string) string {
	switch hasFields := len(innermost(t).Fields) > 0; {
	case !hasFields && t.Is(value.Object):
		return fmt.Sprintf("%s has no fields at this point, so no %s.", holder, name)
	case !hasFields:
		return fmt.Sprintf("%s is %s, which has no fields.", holder, an(t))
	}
	lack, names := holder+" has no field "+name+".", s.budget().Candidates(t.FieldNames)
	if names == nil {
		return lack
	}
	return lack + " " + spelling.Hint(name, names, "Its fields are: "+some(names, 12)+".")
}

// some lists the first few names.
func some(names []string, most int) string {
	if len(names) > most {
		return strings.Join(names[:most], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}
