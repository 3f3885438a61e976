package config

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reprise-data/reprise/daemon/internal/spelling"
)

// Limits that keep HCL's recursive parser within its stack and memory.
const (
	maxFileSize = 8 << 20
	maxNesting  = 256
	maxTemplate = 16 << 10
)

type tokenKind uint8

const (
	wordToken tokenKind = iota
	textToken           // a quoted string or a heredoc
	commentToken
	markToken
)

type token struct {
	start, end int
	kind       tokenKind
	setting    bool // part of a plugin's settings, or of something that may have been meant as one
}

// section is one top-level block. Each is parsed alone, so that a syntax error
// hides nothing outside its own block.
type section struct {
	Range
	kind, name string
	tokens     []token
	faults     Diagnostics
}

// scanner cuts a file into sections. HCL's own lexer cannot: after one missing
// quote it takes all code for text and all text, secrets too, for code.
type scanner struct {
	file, text string
	sections   []*section
	*section

	indent    int  // of the section's first line
	depth     int  // open brackets
	operators int  // in the current value
	sides     int  // source blocks seen in a link
	config    int  // the depth inside the current config block, or 0
	ordinary  bool // in a header or an attribute that is known to be no setting
	key       int  // the index of the last token if it may be an attribute's name, or -1
}

var (
	header      = regexp.MustCompile(`^([\w-]+)[ \t]*(?:"([^"\n]*)"|[ \t]([\w-]+))?[ \t]*\{`)
	heredocOpen = regexp.MustCompile(`^<<-?([\pL_][\pL\pN_-]*)\r?\n`)
)

func scan(file, text string) []*section {
	s := scanner{file: file, text: text}
	at := len(text) - len(strings.TrimPrefix(text, "\ufeff"))
	s.begin(at, 0, "", "")
	line, first := at, true
	for at < len(text) {
		switch c := text[at]; {
		case c == '\n':
			at++
			line, first = at, true
			s.ordinary = s.ordinary && s.depth > 1
			if s.depth < s.config {
				s.config = 0
			}
		case c == ' ' || c == '\t' || c == '\r':
			at++
		case c == '#' || strings.HasPrefix(text[at:], "//"):
			at = s.add(commentToken, at, s.lineEnd(at))
		case strings.HasPrefix(text[at:], "/*"):
			at = s.add(commentToken, at, s.commentEnd(at))
		case isWordByte(c):
			at, first = s.word(at, at-line, first), false
		case c == '"':
			at, first, s.key = s.addText(at, s.quoteEnd(at)), false, -1
		case strings.HasPrefix(text[at:], "<<"):
			at, first, s.key = s.addText(at, s.heredocEnd(at)), false, -1
		default:
			at, first, s.key = s.mark(at), false, -1
		}
	}
	s.End = len(text)
	return s.sections
}

func isWordByte(c byte) bool {
	return c == '_' || c >= utf8.RuneSelf || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (s *scanner) begin(at, indent int, kind, name string) {
	if s.section != nil {
		s.End = at
	}
	next := &section{Range: Range{File: s.file, Start: at}, kind: kind, name: name}
	*s = scanner{file: s.file, text: s.text, sections: append(s.sections, next), section: next, indent: indent, key: -1}
}

func (s *scanner) fail(start, end int, summary, detail string, args ...any) {
	if len(s.faults) == 0 {
		s.faults.Errorf(Range{s.file, start, end}, summary, detail, args...)
	}
}

// inSetting errs towards yes, since a misplaced or misspelt setting is as secret as any.
func (s *scanner) inSetting() bool {
	switch s.kind {
	case "schema", "constants", "test":
		return false
	case "model", "link", "output":
		return s.config > 0
	}
	return s.config > 0 || !s.ordinary
}

func (s *scanner) add(kind tokenKind, start, end int) int {
	if len(s.tokens) == cap(s.tokens) { // append alone copies a long block many times over
		s.tokens = slices.Grow(s.tokens, max(len(s.tokens), 32))
	}
	s.tokens = append(s.tokens, token{start, end, kind, s.inSetting()})
	return end
}

func (s *scanner) addText(start, end int) int {
	if text := s.text[start:end]; s.inSetting() && len(text) > maxTemplate &&
		(strings.Contains(text, "${") || strings.Contains(text, "%{")) {
		s.fail(start, end, "Setting too long",
			`Text that holds ${...} is limited to %d KiB. Keep it in a file, and use file("path").`, maxTemplate>>10)
	}
	return s.add(textToken, start, end)
}

func (s *scanner) word(start, indent int, first bool) int {
	end := start
	for end < len(s.text) && (isWordByte(s.text[end]) || s.text[end] == '-' && !isDigit(s.text[start])) {
		end++
	}
	if first {
		s.beginIfHeader(start, end, indent)
	}
	s.key = -1
	if first || s.follows(start, "{") || s.follows(start, ", ") {
		s.key = len(s.tokens)
	}
	return s.add(wordToken, start, end)
}

// follows reports whether the last token before at is the mark that prefix starts with.
func (s *scanner) follows(at int, prefix string) bool {
	return len(s.tokens) > 0 && strings.HasPrefix(s.text[s.tokens[len(s.tokens)-1].start:at], prefix)
}

// beginIfHeader starts a section at a line's first word if it opens a top-level
// block. Indentation decides where a brace is missing or spare.
func (s *scanner) beginIfHeader(start, end, indent int) {
	kind := s.text[start:end]
	known, outer := slices.Contains(topLevel, kind), s.kind == "" || indent <= s.indent
	if !known && s.depth > 0 {
		return
	}
	name, match := "", header.FindStringSubmatch(s.text[start:s.lineEnd(start)])
	if match != nil {
		name = match[2] + match[3]
	}
	switch {
	case s.depth == 0 && (outer || known && match != nil):
	case s.depth == 1 && s.kind == "link" && kind == "source" && s.sides < 2:
		s.sides++
		return
	case !outer || match == nil || name == "" && kind != "constants":
		return
	}
	if meant, ok := spelling.Nearest(kind, topLevel); ok && match != nil {
		kind = meant
	}
	s.begin(start, indent, kind, name)
	s.ordinary = match != nil
}

func (s *scanner) mark(at int) int {
	c, name := s.text[at], ""
	if s.key >= 0 && (c == '=' || c == '{') {
		key := &s.tokens[s.key]
		name, key.setting = s.text[key.start:key.end], false
	}
	if (name == "config" || name == "webhook" && c == '{') && s.config == 0 {
		s.config = s.depth + 1
	}
	switch c {
	case '=':
		s.operators++
		if name != "" {
			open := slices.Contains(sourceShape.attributes, name) || s.kind == "alert" && slices.Contains(openAlertAttributes, name)
			s.operators, s.ordinary = 0, s.depth == 1 && open
		}
	case ',', ':':
		s.operators = 0
	case '{':
		s.depth, s.ordinary = s.depth+1, false
	case '[', '(':
		s.depth++
	case '}', ']', ')':
		if s.depth == 0 {
			s.fail(at, at+1, "Unmatched bracket", "This %c closes nothing. Remove it, or a spare one above it.", c)
		}
		s.depth = max(s.depth-1, 0)
	case '.':
	default:
		s.operators++
	}
	if s.depth > maxNesting || s.operators > maxNesting {
		s.fail(at, at+1, "Nested too deeply", "Blocks and values may be %d levels deep. Make this one simpler.", maxNesting)
	}
	return s.add(markToken, at, at+1)
}

func (s *scanner) lineEnd(at int) int {
	if n := strings.IndexByte(s.text[at:], '\n'); n >= 0 {
		return at + n
	}
	return len(s.text)
}

func (s *scanner) commentEnd(start int) int {
	if n := strings.Index(s.text[start+2:], "*/"); n >= 0 {
		return start + n + len("/**/")
	}
	s.fail(start, start+2, "Unclosed comment", "This comment has no end. Close it with */.")
	return len(s.text)
}

// quoteEnd finds the end of a quoted string. Only in a setting can one hold
// ${...}, and so more strings.
func (s *scanner) quoteEnd(start int) int {
	open, templates := []byte{'"'}, s.inSetting()
	for at := start + 1; at < len(s.text); at++ {
		rest, inText := s.text[at:], open[len(open)-1] == '"'
		switch c := rest[0]; {
		case inText && c == '\n':
			at = len(s.text)
		case inText && c == '\\' && !strings.HasPrefix(rest[1:], "\n"):
			at++
		case inText && (strings.HasPrefix(rest, "$${") || strings.HasPrefix(rest, "%%{")):
			at += 2
		case inText && templates && startsTemplate(rest):
			open, at = append(open, '{'), at+1
		case inText && c == '"', !inText && c == '}':
			if open = open[:len(open)-1]; len(open) == 0 {
				return at + 1
			}
		case !inText && (c == '"' || c == '{'):
			open = append(open, c)
		}
	}
	end := s.lineEnd(start)
	if len(open) > 1 {
		s.fail(start, end, "Unclosed template", "A ${ or %%{ in this text has no end. To keep it as text, write $${ or %%%%{.")
	}
	s.fail(start, end, "Unclosed quote",
		`This text has no closing " on its line. Add one; for several lines, use a heredoc (<<-EOT, the lines, then EOT).`)
	return end
}

func (s *scanner) heredocEnd(start int) int {
	match := heredocOpen.FindStringSubmatch(s.text[start:])
	if match == nil {
		s.fail(start, start+2, "Bad heredoc",
			"A heredoc starts with <<-EOT at the very end of a line, with not even a space after it. The text goes on the next lines.")
		return s.lineEnd(start)
	}
	at := start + len(match[0])
	for line := range strings.Lines(s.text[at:]) {
		if strings.TrimSpace(line) == match[1] {
			return at + len(strings.TrimRight(line, "\r\n"))
		}
		at += len(line)
	}
	s.fail(start, start+len(strings.TrimSpace(match[0])), "Unclosed heredoc",
		"This heredoc has no end. Put %s on a line of its own after the text.", match[1])
	return len(s.text)
}
