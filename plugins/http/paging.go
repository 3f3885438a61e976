package http

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
)

// The parts of a Link header (RFC 8288). An address or a quoted value may hold commas.
var (
	linkValue = regexp.MustCompile(`<([^>]*)>((?:"(?:[^"\\]|\\.)*"|[^",<])*)`)
	linkParam = regexp.MustCompile(`;\s*([^\s=;]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^\s;]*)`)
)

func nextLink(header http.Header) string {
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		for _, param := range linkParam.FindAllStringSubmatch(strings.ToLower(link[2]), -1) {
			if param[1] == "rel" && slices.Contains(strings.Fields(strings.Trim(param[2], `"`)), "next") {
				return link[1]
			}
		}
	}
	return ""
}

var nextName = regexp.MustCompile(`(?i)^(@odata\.|has_?)?(next_?(page|cursor|token|url|link|href|offset|records)?_?(token|url|link|cursor)?|more|exceededTransferLimit)$`)

// checkUnpaged fails if a first page that is about to be taken for the only one
// seems to name another, since the rest would be missed without a word.
func (l *list) checkUnpaged(p *page) error {
	if l.paging == "none" || l.records == "." {
		return nil
	}
	path := l.signOfMore(p.Body, "")
	if path == "" {
		return nil
	}
	if l.child && p.data.Kind() == '{' {
		return sdk.Blame("child_records", `the reply seems to have more pages (see %q); name its list, or write "." to take it as it is`, path)
	}
	return sdk.Blame(l.setting("paging"), `the reply seems to have more pages (see %q); check this and next, or write "none" to read one page`, path)
}

func (l *list) signOfMore(object poll.JSON, prefix string) string {
	if object.Kind() != '{' || strings.Count(prefix, ".") > 3 {
		return ""
	}
	for _, part := range object.Parts() {
		path := prefix + string(part.Name)
		switch {
		case path == l.records:
		case nextName.Match(part.Name) && part.Truthy():
			return path
		default:
			if inner := l.signOfMore(part.JSON, path+"."); inner != "" {
				return inner
			}
		}
	}
	return ""
}

// numbering is what it takes to walk numbered pages backwards.
type numbering struct {
	Known  bool  `json:"known,omitzero"`
	Second int64 `json:"second,omitzero"` // the second page's number or offset
	Step   int64 `json:"step,omitzero"`   // the least from one page to the next
}

var numberParam = regexp.MustCompile(`(?i)^\$?(page|offset|skip|start|startAt|page\[(number|offset)\])$`)

// number returns a page's number or offset, and a way to name another page.
func (l *list) number(at position) (n int64, with func(n string) string, ok bool) {
	if counts(l.paging) {
		n, err := strconv.ParseInt(at.Next, 10, 64)
		return n, func(n string) string { return n }, err == nil
	}
	if address, err := url.Parse(at.Next); err == nil && l.paging != "cursor" {
		for name, values := range address.Query() {
			// A larger number is a time or an ID, which no change shifts.
			if n, err := strconv.ParseInt(values[0], 10, 28); err == nil && numberParam.MatchString(name) {
				return n, func(n string) string { return poll.WithParam(address, name, n).String() }, true
			}
		}
	}
	return 0, nil, false
}

func (g *numbering) note(l *list, at, next position) {
	n, _, ok := l.number(next)
	if at.Page == 0 {
		*g = numbering{Known: ok, Second: n}
		return
	}
	last, _, _ := l.number(at)
	if g.Known = g.Known && ok && n > last; g.Step == 0 || n-last < g.Step {
		g.Step = n - last
	}
}

func (g *numbering) before(l *list, at position) position {
	n, with, ok := l.number(at)
	if !ok || n <= g.Second {
		return position{}
	}
	return position{Next: with(strconv.FormatInt(max(n-g.Step, g.Second), 10)), Page: max(at.Page-1, 1), Seen: at.Seen}
}
