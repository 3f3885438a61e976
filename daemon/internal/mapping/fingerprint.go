package mapping

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/config"
)

// This file tells whether a change to the files may change rows.

// fingerprint hashes all that decides the rows of a feed. Stores keep it, so its
// input must stay as it is.
func (c *compiler) fingerprint(o *Output, source *config.Source) string {
	hash, seen := sha256.New(), map[visit]bool{}
	add := func(b *config.Block) {
		if c.spelt[b] == nil {
			c.spelt[b] = strconv.AppendQuote(strconv.AppendQuote(nil, b.Text), c.constantsIn(b.Text))
		}
		hash.Write(c.spelt[b])
	}
	var walk func(config.Upstream, *config.Source)
	walk = func(from config.Upstream, source *config.Source) {
		if from.Model == nil || seen[visit{from.Model, source}] {
			return
		}
		seen[visit{from.Model, source}] = true
		if add(&from.Model.Block); from.Model.Schema != nil {
			fmt.Fprint(hash, from.Model.Schema.Columns)
		}
		if input := primaryInput(from.Model, source); input != nil {
			walk(input.From, source)
		}
		for _, input := range from.Model.Inputs {
			if near, joined := nearSide(input, source); joined {
				add(&input.Link.Block)
				walk(input.From, input.Link.Sides[1-near].Source)
			}
		}
	}
	add(&o.Block)
	fmt.Fprint(hash, o.Columns)
	walk(o.From, source)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// constantUse starts with a literal, and not with \b, so that long texts are searched quickly.
var constantUse = regexp.MustCompile(`const\b(?:\s*\.\s*([\pL\d_]+))?`)

// constantsIn spells out the constants that a text may read.
func (g *Graph) constantsIn(text string) string {
	named := map[string]bool{} // "" stands for all of them
	for _, use := range constantUse.FindAllStringSubmatchIndex(text, -1) {
		if use[0] == 0 || !isWordByte(text[use[0]-1]) {
			named[text[max(use[2], 0):max(use[3], 0)]] = true
		}
	}
	var used []string
	for _, constant := range g.Pipeline.Constants {
		if named[""] || named[constant.Name] {
			used = append(used, constant.Name+"="+constant.JSON)
		}
	}
	slices.Sort(used)
	return strings.Join(used, ",")
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
