package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// This file writes trees as expressions.

// How tightly a form binds, beyond the levels of the binary operators.
var (
	unaryLevel = len(levels)
	powerLevel = unaryLevel + 1
	valueLevel = powerLevel + 1
)

func levelOf(operator string) int {
	if operator == "^" {
		return powerLevel
	}
	return slices.IndexFunc(levels, func(level []string) bool { return slices.Contains(level, operator) })
}

// Format writes a tree as an expression, with only the parentheses that it needs.
func (t *Tree) Format() (string, error) {
	if t.Form == RawForm {
		return t.Text, nil
	}
	var w writer
	if w.write(t, 0, 0); w.err != nil {
		return "", w.err
	}
	if _, problem := parse(w.String(), true); problem != nil {
		return "", fmt.Errorf("the tree is no expression: %s. %s", problem.Summary, strings.TrimSuffix(problem.Detail, "."))
	}
	return w.String(), nil
}

type writer struct {
	strings.Builder
	err error
}

// flaw says what keeps a node from being written, or returns "".
func (t *Tree) flaw() string {
	parts := 0
	switch t.Form {
	case TextForm:
	case RawForm:
		if _, problem := parse(t.Text, false); problem != nil {
			return "it cannot be a part of another expression"
		}
	case NumberForm:
		if digits := strings.TrimPrefix(t.Text, "-"); digits == "" || numberPrefix.FindString(digits) != digits {
			return "it is not a number such as -12.5"
		}
	case KeywordForm:
		if !IsKeyword(t.Text) {
			return "it is not true, false or null"
		}
	case NameForm, CallForm:
		if !isName(t.Text) || IsKeyword(t.Text) {
			return "it is not a name"
		}
		if t.Form == CallForm {
			parts = len(t.Parts)
		}
	case FieldForm:
		parts = 1
	case IndexForm:
		parts = 2
	case UnaryForm:
		if parts = 1; t.Text != "!" && t.Text != "-" {
			return "it is not ! or -"
		}
	case BinaryForm:
		if parts = 2; levelOf(t.Text) < 0 {
			return "it is not an operator"
		}
	case ListForm:
		parts = len(t.Parts)
	case ObjectForm:
		parts = len(t.Names)
	case ArrayForm:
		parts = max(len(t.Names), 1) + 1
		if len(t.Names) == 0 {
			return "it has no names"
		}
	default:
		return "it has no form"
	}
	if len(t.Parts) != parts {
		return fmt.Sprintf("it has %d parts instead of %d", len(t.Parts), parts)
	}
	return ""
}

func (t *Tree) level() int {
	switch {
	case t.Form == BinaryForm:
		return levelOf(t.Text)
	case t.Form == UnaryForm, t.Form == NumberForm && t.Text[0] == '-':
		return unaryLevel
	case t.Form != RawForm:
		return valueLevel
	}
	s, _ := parse(t.Text, false) // flaw has checked it
	return (&Tree{Form: s.form, Text: s.word.text}).level()
}

// write writes a node at a place that takes forms of at least a level.
func (w *writer) write(t *Tree, least, depth int) {
	if flaw := t.flaw(); flaw != "" {
		w.err = fmt.Errorf("the node %q cannot be written: %s", t.Text, flaw)
	} else if depth > maxDepth || w.Len() > maxBytes {
		w.err = errors.New("the tree is over the limits of an expression, 64 KiB and 256 levels")
	}
	if w.err != nil {
		return
	}
	level := t.level()
	if level < least {
		w.WriteByte('(')
		defer w.WriteByte(')')
	}
	part := func(before string, i, least int) {
		w.WriteString(before)
		w.write(t.Parts[i], least, depth+1)
	}
	sequence := func(open, closing string) {
		w.WriteString(open)
		for i := range t.Parts {
			if i > 0 {
				w.WriteString(", ")
			}
			if t.Form == ObjectForm {
				w.WriteString(Quote(t.Names[i]) + ": ")
			}
			part("", i, 0)
		}
		w.WriteString(closing)
	}
	switch t.Form {
	case TextForm:
		w.WriteString(Quote(t.Text))
	case FieldForm:
		if t.Parts[0].Form == NumberForm { // its dot would be read as a decimal point
			part("", 0, valueLevel+1)
		} else {
			part("", 0, valueLevel)
		}
		w.WriteString(FieldOf("", t.Text))
	case IndexForm:
		part("", 0, valueLevel)
		part("[", 1, 0)
		w.WriteByte(']')
	case CallForm:
		sequence(t.Text+"(", ")")
	case UnaryForm:
		part(t.Text, 0, unaryLevel)
	case BinaryForm:
		left, right := level, level+1
		if level == powerLevel {
			left, right = valueLevel, unaryLevel
		}
		part("", 0, left)
		part(" "+t.Text+" ", 1, right)
	case ListForm:
		sequence("[", "]")
	case ObjectForm:
		sequence("{", "}")
	case ArrayForm:
		for i, name := range t.Names {
			if i > 0 {
				w.WriteString(", ")
			}
			part("", 0, valueLevel)
			part(FieldOf("", name)+" = ", i+1, 0)
		}
	default:
		w.WriteString(strings.TrimSpace(t.Text))
	}
}

// Quote writes text as a literal. It doubles only the backslashes that would start an
// escape, so that regular expressions stay readable.
func Quote(text string) string {
	quoted := []byte{'\''}
	for i := range len(text) {
		switch c, rest := text[i], text[i+1:]; {
		case c == '\n':
			quoted = append(quoted, `\n`...)
		case c == '\t':
			quoted = append(quoted, `\t`...)
		case c == '\'', c == '\\' && (rest == "" || escapes[rest[0]] != 0 || rest[0] == '\n' || rest[0] == '\t'):
			quoted = append(quoted, '\\', c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '\''))
}

// FieldOf writes the reading of a field.
func FieldOf(holder, name string) string {
	if isName(name) {
		return holder + "." + name
	}
	return holder + "[" + Quote(name) + "]"
}

func isName(text string) bool {
	t, _ := scan(text, 0, false)
	return t.kind == nameToken && t.text == text
}

// IsKeyword reports whether a word is a literal, and so cannot be a name.
func IsKeyword(word string) bool {
	_, is := keywords[strings.ToLower(word)]
	return is
}
