package config

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// quickTree makes a section's syntax tree from its outline, which takes a fraction of
// the time that HCL does for thousands of fields. It returns nil if the section has
// plugin settings or anything unusual, so that HCL alone words syntax errors.
func (s *section) quickTree(text string, skeleton []byte) *hclsyntax.Body {
	if slices.ContainsFunc(s.tokens, func(t token) bool { return t.setting }) {
		return nil
	}
	if bytes.Contains(skeleton, []byte("\ufeff")) || bytes.Count(skeleton, []byte("\r")) != bytes.Count(skeleton, []byte("\r\n")) {
		return nil
	}
	top := s.outline(text)
	if top == nil || slices.ContainsFunc(s.tokens[s.tokenAt(top.End-1)+1:], func(t token) bool { return t.kind != commentToken }) {
		return nil
	}
	return treeMaker{text, skeleton, s.Start}.body([]*item{top})
}

type treeMaker struct {
	text     string
	skeleton []byte
	start    int // of the skeleton in the text
}

func (m treeMaker) body(items []*item) *hclsyntax.Body {
	body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}}
	for _, it := range items {
		if it.kind != "" {
			block := m.block(it)
			if block == nil {
				return nil
			}
			body.Blocks = append(body.Blocks, block)
			continue
		}
		value := m.value(it)
		if value == nil || !isPlainName(it.name) || body.Attributes[it.name] != nil {
			return nil
		}
		body.Attributes[it.name] = &hclsyntax.Attribute{Name: it.name, Expr: value, SrcRange: it.hcl(), NameRange: it.firstWord(it.name)}
	}
	return body
}

func (m treeMaker) block(it *item) *hclsyntax.Block {
	block := &hclsyntax.Block{Type: it.kind, TypeRange: it.firstWord(it.kind), CloseBraceRange: Range{it.File, it.End - 1, it.End}.hcl()}
	if it.label.File != "" {
		block.LabelRanges = []hcl.Range{it.label.hcl()}
	}
	if block.Body = m.body(it.items); block.Body == nil || !isPlainName(it.kind) || it.label.File != "" && m.text[it.label.Start] != '"' {
		return nil
	}
	return block
}

func (m treeMaker) value(it *item) hclsyntax.Expression {
	at := it.value
	switch written := m.text[at.Start:at.End]; {
	case it.text:
		return &hclsyntax.TemplateExpr{SrcRange: at.hcl()}
	case slices.Contains(plainTypes, written):
		return &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: written}}, SrcRange: at.hcl()}
	}
	value, problems := hclsyntax.ParseExpression(m.skeleton[at.Start-m.start:at.End-m.start], at.File, position(at.Start))
	if len(problems) > 0 {
		return nil
	}
	return value
}

func (it *item) firstWord(word string) hcl.Range {
	return Range{it.File, it.Start, it.Start + len(word)}.hcl()
}

// isPlainName reports whether a word token is a name by HCL's rules too.
func isPlainName(word string) bool {
	if strings.ContainsFunc(word, func(r rune) bool { return r > 'z' }) {
		return hclsyntax.ValidIdentifier(word)
	}
	return !isDigit(word[0])
}
