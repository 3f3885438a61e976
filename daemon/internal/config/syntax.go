package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func rangeOf(r hcl.Range) Range { return Range{r.Filename, r.Start.Byte, r.End.Byte} }

// position has only the offset right, which is all that is kept of HCL's places.
func position(offset int) hcl.Pos { return hcl.Pos{Line: 1, Column: 1, Byte: offset} }

func (r Range) hcl() hcl.Range {
	return hcl.Range{Filename: r.File, Start: position(r.Start), End: position(r.End)}
}

// written returns the text of the files at r.
func (f Files) written(r Range) string { return f[r.File][r.Start:r.End] }

// inOrder returns a body's attributes as they were written.
func inOrder(attributes hclsyntax.Attributes) []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(attributes), func(a, b *hclsyntax.Attribute) int {
		return cmp.Compare(a.NameRange.Start.Byte, b.NameRange.Start.Byte)
	})
}

// parseSection returns the section's syntax tree, or nil after reporting its
// first syntax error: those that follow are mostly echoes.
func (d *decoder) parseSection(s *section) *hclsyntax.Body {
	text := d.files.written(s.Range)
	if !utf8.ValidString(text) {
		at := s.Start
		for r, size := utf8.DecodeRuneInString(text); r != utf8.RuneError || size != 1; r, size = utf8.DecodeRuneInString(text) {
			at, text = at+size, text[size:]
		}
		d.Errorf(Range{s.File, at, at + 1}, "Not UTF-8", "This character is in another encoding. Save the file as UTF-8.")
		return nil
	}
	if len(s.faults) > 0 {
		d.Diagnostics = append(d.Diagnostics, s.faults...)
		return nil
	}
	skeleton := s.skeleton(text)
	if body := s.quickTree(d.files[s.File], skeleton); body != nil {
		return body
	}
	file, problems := hclsyntax.ParseConfig(skeleton, s.File, position(s.Start))
	for _, problem := range problems {
		r := rangeOf(*problem.Subject)
		switch problem.Summary {
		case "Attribute redefined":
			d.Errorf(r, "Duplicate attribute", "%s is set twice in this block. Remove one.", d.files.written(r))
		case "Invalid escape sequence":
			t := s.tokens[s.tokenAt(r.Start)]
			d.Errorf(Range{s.File, t.start, t.end}, "Bad backslash",
				`In quoted text a backslash starts an escape, such as \n. For a backslash itself write \\, or in a path use /.`)
		default:
			d.syntaxError(s, problem)
			return nil
		}
	}
	return file.Body.(*hclsyntax.Body)
}

// skeleton blanks all text outside plugin settings, keeping every offset. HCL
// then parses only the structure, and unquote reads the text.
func (s *section) skeleton(text string) []byte {
	skeleton := append([]byte(text), '\n')
	for _, t := range s.tokens {
		if t.kind == textToken && !t.setting {
			literal := skeleton[t.start-s.Start : t.end-s.Start]
			for i := range literal {
				literal[i] = ' '
			}
			literal[0], literal[len(literal)-1] = '"', '"'
		}
	}
	return skeleton
}

// tokenAt returns the index of the token at or after an offset, else of the last.
func (s *section) tokenAt(offset int) int {
	return sort.Search(len(s.tokens)-1, func(i int) bool { return s.tokens[i].end > offset })
}

func (d *decoder) syntaxError(s *section, problem *hcl.Diagnostic) {
	r, text := rangeOf(*problem.Subject), d.files[s.File]
	if len(s.tokens) == 0 { // only stray carriage returns
		d.Errorf(r, problem.Summary, "%s", problem.Detail)
		return
	}
	i := s.tokenAt(r.Start)
	here, before := s.tokens[i], s.tokens[max(i-1, 0)]
	r.Start, r.End = min(r.Start, here.end), min(r.End, s.End) // not in the next block
	afterText := i > 0 && before.kind == textToken
	switch {
	case problem.Summary == "Unclosed configuration block":
		d.Errorf(r, "Unclosed block", "This block, or one inside it, has no closing brace. Add the missing }.")
	case afterText && text[before.start] == '<' && problem.Summary == "Invalid single-argument block definition":
		d.Errorf(Range{s.File, before.start, before.start + 2}, "Heredoc in a one-line block",
			"A block that holds a heredoc takes several lines. Start a new line after its {.")
	case afterText && before.end == here.start && here.start == r.Start && !strings.Contains(",;)]}=", text[r.Start:r.Start+1]):
		d.Errorf(Range{s.File, before.end - 1, before.end}, "Quote inside quotes",
			`This " ends the text. Write it as \", or in an expression use 'single quotes'.`)
	case problem.Summary == "Invalid single-argument block definition":
		d.Errorf(r, "Too much on one line",
			"A block on one line holds a single attribute, and ends on that line. Put each attribute, and the closing }, on a line of its own.")
	case here.setting:
		d.Errorf(r, problem.Summary, "%s", withoutValues(problem.Detail))
	default:
		d.Errorf(r, problem.Summary, "%s", problem.Detail)
	}
}

var quotedValue = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\[\d+\]`)

// withoutValues masks what one of HCL's own messages quotes from a setting.
func withoutValues(message string) string {
	return quotedValue.ReplaceAllStringFunc(message, func(quoted string) string {
		if strings.Trim(quoted, `"=${}%'`) == "" {
			return quoted
		}
		return `"` + mask + `"`
	})
}

// canonical spells the tokens at r in one way, leaving out the prose.
func (d *decoder) canonical(s *section, r Range) string {
	out := make([]byte, 0, r.End-r.Start+len(s.tokens))
	text, skipTo := d.files[s.File], 0
	for _, t := range s.tokens[s.tokenAt(r.Start):] {
		if t.start >= r.End {
			break
		}
		skipTo = max(skipTo, d.prose[t.start])
		spelt := text[t.start:t.end]
		if t.start < skipTo || t.kind == commentToken || spelt == "," {
			continue
		}
		if spelt[0] == '<' && t.kind == textToken {
			if e, fault := unquote(text, Range{s.File, t.start, t.end}); fault == 0 {
				spelt = strconv.Quote(e.Text)
			}
		}
		out = append(append(out, spelt...), ' ')
	}
	return strings.TrimSuffix(string(out), " ")
}
