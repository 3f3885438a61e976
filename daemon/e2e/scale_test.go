package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/deliver"
	"github.com/reprise-data/reprise/daemon/internal/engine"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

func TestAnInputWithoutManyStopsAtItsSecondMatch(t *testing.T) {
	p := newProject(t, source("orders"), source("costs"), files, link("l", "orders", `"source.skus"`, "costs", `"source.sku"`),
		model("cost", "source.costs", `filter = "source.id >= 150"`, field("id", "source.id")),
		model("m", "source.orders", joined("cost", "model.cost", "l"), field("id", "source.id"), field("cost", "cost.id")),
		output("t", "model.m", "id = integer; cost = integer", toFiles))
	// The filter leaves none of a, the last of b, and all of c.
	var costs []string
	for id := range 1000 {
		sku := "c"
		if id <= 150 {
			sku = []string{"b", "a"}[id%2]
		}
		costs = append(costs, fmt.Sprintf(`{"id": %d, "sku": %q}`, id, sku))
	}
	p.drop("costs", costs...)
	p.drop("orders", `{"id": 1, "skus": "a"}`, `{"id": 2, "skus": ["a", "b"]}`, `{"id": 3, "skus": "c"}`, `{"id": 4, "skus": ["c", "b", "a"]}`)
	p.delivered(p.run(3).Outputs["t"], 2, 2, 0, 2)
	p.contains(strings.Join(p.lines("t"), ""), `"id":1,"cost":null`, `"id":2,"cost":150`)
	p.contains(p.errors()[0].Message, `"151" and "152"`)
	p.contains(p.errors()[1].Message, `"150" and "151"`)
	p.equal(len(ask[pb.PreviewResponse](p, 3, "preview", "m", "--id", "3").Linked), 2)
}

func TestFewOutputsOfADestinationCommitAtOnce(t *testing.T) {
	p := newProject(t, append(each(24, output("t#", "source.s", "id = integer", toFiles)), source("s"), files)...)
	p.drop("s", `{"id": 1}`)
	var mutex sync.Mutex
	var open, most, commits int
	e := engine.New(engine.Options{Dir: p.dir, Data: p.path(".reprise"), Plugins: []string{bin}, Reached: func(step deliver.Step) {
		time.Sleep(20 * time.Millisecond) // for others to begin, if they may
		mutex.Lock()
		defer mutex.Unlock()
		if step == deliver.Opened {
			open, most = open+1, max(most, open+1)
		}
		if step == deliver.Applied {
			open, commits = open-1, commits+1
		}
	}})
	defer e.Close()
	d, err := e.Deploy(t.Context(), engine.Deploy{})
	p.must(err)
	_, err = d.Run(t.Context(), nil, func(*engine.Report) {})
	p.must(err)
	if p.equal(commits, 24); most > 8 {
		t.Fatalf("%d outputs were at work at once", most)
	}
}

func TestAPreviewSeesWhatTheIndexHasNotReached(t *testing.T) {
	p := newProject(t, source("orders"), source("costs", gone, `version_by = "source.v"`), files, link("l", "orders", `"source.sku"`, "costs", `"source.sku"`),
		model("m", "source.orders", joined("costs", "source.costs", "l", "many = true"), field("cents", "costs.cents")),
		output("t", "model.m", "cents = list(integer)", toFiles))
	cost := func(id, v int, sku string) string {
		return fmt.Sprintf(`{"id": %d, "v": %d, "sku": %q, "cents": %[1]d%[2]d}`, id, v, sku)
	}
	p.drop("orders", `{"id": 1, "sku": "a"}`)
	p.drop("costs", cost(1, 1, "b"), cost(2, 1, "a"), cost(3, 1, "a"), cost(4, 1, "a"), cost(5, 1, "a"), cost(6, 1, "a"))
	p.run(0)
	// One comes, one changes, one leaves, one is stale, one is deleted, and one is new.
	p.drop("costs", cost(1, 2, "a"), cost(2, 2, "a"), cost(3, 2, "b"), cost(4, 0, "b"), `{"id": 5, "v": 2, "gone": true}`, cost(7, 1, "a"))
	p.reprise(0, "source", "run", "costs")
	p.equal(p.status().Outputs["t"].Lag, 6)
	p.equal(ask[pb.PreviewResponse](p, 0, "preview", "m", "--id", "1").Result, `{"cents":[12,22,41,61,71]}`)
}

func TestErrorsComeAndGoUnderOneDaemon(t *testing.T) {
	p := newProject(t, pushed("s"), warehouse, output("t", "source.s", "n = integer"))
	d := p.serve()
	for i, n := range []string{`1`, `"bad"`, `2`, `3`, `"worse"`, `4`} {
		d.push("s", `{"id": 1, "n": `+n+`}`)
		d.http(200, "POST /v1/run", "")
		p.equal(len(p.errors()), i%3%2)
	}
}
