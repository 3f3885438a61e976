package e2e

import "testing"

func TestStackedDiamondsDoNotDoubleTheWork(t *testing.T) {
	p := newProject(t, source("a"), source("b"), warehouse, stackedDiamonds(30), output("t", "model.a30", "n = integer"))
	p.drop("a", `{"id": 1}`, `{"id": 2}`)
	p.drop("b", `{"id": 1}`)
	p.run(0)
	p.rows("SELECT count(*) FROM t WHERE n = 1 << 30", "1")
	p.drop("b", `{"id": 2}`)
	p.run(0)
	p.rows("SELECT count(*) FROM t WHERE n = 1 << 30", "2")
}

func TestTooManyChainsOfLinksAreRefused(t *testing.T) {
	input := func(label string) string {
		return block("input", label, "from = model.m@", `type = "linked"`, "link = link."+label+"#")
	}
	link := func(label string) string {
		return block("link", label+"#", `source "s#" { key = "source.`+label+`" }`, `source "s@" { key = "source.id" }`)
	}
	p := newProject(t, pushed("s0"), model("m0", "source.s0"), warehouse, output("t", "model.m30", "n = integer"),
		copies(30, pushed("s#")+model("m#", "source.s#", input("left"), input("right"))+link("left")+link("right")))
	p.refuses(2, "validate", "Too many joins", "limit of 1000")
}
