package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// copies joins n copies of a text, in which # is the copy's number, from 1, and @ the one before.
func copies(n int, text string) string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = strings.NewReplacer("#", fmt.Sprint(i+1), "@", fmt.Sprint(i)).Replace(text)
	}
	return strings.Join(lines, "\n")
}

// fourFields are as varied as those of a real model.
const fourFields = `field "name_#" { expr = "TRIM(CONCAT(source.first_#, ' ', source.last_#))" }
field "total_#" { expr = "ROUND(DECIMAL(source.price_#) * source.quantity_#, 2)" }
field "seen_#" { expr = "TIMESTAMP(source.events.seen_#)" }
field "tier_#" { expr = "IF(source.points_# > 100, 'gold', 'plain')" }`

const fourColumns = "name_# = string\ntotal_# = decimal(18, 2)\nseen_# = timestamp\ntier_# = string"

// stackedDiamonds has the models a1 to aN and b1 to bN. Each reads both of the level below, so
// there are 2^N ways down. It takes the sources a and b, with equal IDs.
func stackedDiamonds(levels int) string {
	half := func(own, other string) string {
		return model(own+"0", "source."+own, `field "n" { expr = "1" }`) + copies(levels, model(own+"#", "model."+own+"@",
			block("input", "other", "from = model."+other+"@", `type = "linked"`, "link = link.ab"), `field "n" { expr = "up.n + other.n" }`))
	}
	return half("a", "b") + half("b", "a") + block("link", "ab", `source "a" { key = "source.id" }`, `source "b" { key = "source.id" }`)
}

// validateShapes are pipelines of about n fields, which read the source a.
var validateShapes = []struct {
	name   string
	valid  bool
	blocks func(n int) string
}{
	{"one-model", true, func(n int) string {
		return model("m", "source.a", copies(n/4, fourFields)) + output("t", "model.m", copies(n/4, fourColumns))
	}},
	{"many-models", true, func(n int) string {
		return copies(n/100, model("m#", "source.a", copies(25, fourFields))+output("t#", "model.m#", copies(25, fourColumns)))
	}},
	{"models-in-a-row", true, func(n int) string {
		fields := copies(100, `field "f#_?" { expr = "LOWER(source.f#_?)" }`)
		return model("m0", "source.a") + output("t", fmt.Sprint("model.m", n/100), "f1_1 = string") +
			copies(n/100, block("model", "m#", block("input", "up", "from = model.m@", "propagate = true"), strings.ReplaceAll(fields, "?", "#")))
	}},
	{"chain", true, func(n int) string {
		return model("m", "source.a", `field "f0" { expr = "source.n" }`, copies(n, `field "f#" { expr = "result.f@ + 1" }`)) +
			output("t", "model.m", fmt.Sprintf("f%d = integer", n))
	}},
	{"overridden", true, func(n int) string {
		return model("m", "source.a", copies(n, `field "f#" { expr = "source.f#" }`)) + output("t", "model.over", "f1 = string") +
			block("model", "over", block("input", "up", "from = model.m", "propagate = true"), copies(n, `field "f#" { expr = "TRIM(merged.f#)" }`))
	}},
	{"diamonds", true, func(n int) string {
		levels := min(n/25, 40)
		return source("b") + stackedDiamonds(levels) + output("t", fmt.Sprint("model.a", levels), "n = integer")
	}},
	{"wide-schema", true, func(n int) string {
		return source("wide", "schema = schema.t") + output("t", "source.wide", "id = string\n"+copies(n/4, fourColumns))
	}},
	{"union", true, func(n int) string {
		return copies(n/25, pushed("s#")+model("m#", "source.s#", copies(25, `field "f#" { expr = "source.f#" }`))) +
			block("model", "all", copies(n/25, block("input", "i#", "from = model.m#", "propagate = true"))) + output("t", "model.all", "f1 = string")
	}},
	{"constant-list", true, func(n int) string {
		return "constants {\n  codes = [" + copies(n, `"code-#",`) + "]\n}\n" + model("m", "source.a", copies(n, `field "f#" { expr = "IN(source.f#, const.codes)" }`))
	}},
	{"misspelt", false, func(n int) string {
		return model("m", "source.a", copies(n, `field "amount_#" { expr = "source.f#" }`)) +
			model("slips", "model.m", copies(n, `field "f#" { expr = "up.amuont_#" }`))
	}},
}

// BenchmarkValidate times validate: as a command, with the start of its process and of
// its plugins, and as a call to a daemon.
func BenchmarkValidate(b *testing.B) {
	for _, shape := range validateShapes {
		for _, n := range []int{100, 5000} {
			b.Run(fmt.Sprint(shape.name, "/", n), func(b *testing.B) {
				p, f, edits := benchProject(b), figures{}, 0
				blocks := source("a") + warehouse + "\n" + shape.blocks(n)
				measure := func(way string, valid func() bool) {
					for range 2*benchRounds + 1 {
						edits++ // a daemon remembers the files that it parsed last
						p.config(blocks, fmt.Sprint("# ", edits))
						began := time.Now()
						p.equal(valid(), shape.valid)
						f.add(way+"-ms", time.Since(began).Seconds()*1000)
					}
				}
				measure("cli", func() bool { return p.try("validate").status == 0 })
				p.config(pushed("a"))
				d := p.serve()
				measure("rest", func() bool { return rest[pb.ValidateResponse](d, "POST /v1/validate", "{}").Valid })
				measure("grpc", func() bool {
					reply, err := d.api.Validate(b.Context(), new(pb.ValidateRequest))
					p.must(err)
					return reply.Valid
				})
				f.report(b)
			})
		}
	}
}
