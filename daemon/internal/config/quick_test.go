package config

import "testing"

func TestOrdinaryBlocksTakeTheQuickWay(t *testing.T) {
	text, kinds := shop(t)+"\n# the end\n", map[string]bool{}
	for _, s := range scan("main.hcl", text)[1:] {
		if s.kind == "source" || s.kind == "destination" {
			continue // they may have settings
		}
		if kinds[s.kind] = true; s.quickTree(text, s.skeleton(text[s.Start:s.End])) == nil {
			t.Errorf("%s %q is left to HCL", s.kind, s.name)
		}
	}
	equal(t, kinds["model"] && kinds["schema"] && kinds["output"], true)
}
