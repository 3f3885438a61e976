package e2e

import (
	"fmt"
	"strings"
	"testing"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

func TestAPlanForetellsTheReplay(t *testing.T) {
	config := func(amount, keep, columns string, more ...string) []string {
		lines := []string{eachItem, field("amount", amount), `filter = "` + keep + `"`}
		return append(more, source("s"), warehouse, output("t", "source.s", columns, lines...), output("ids", "source.s", "id = integer"))
	}
	p := newProject(t, config("each.price * each.n", "each.price != 9", "amount = decimal(38, 2); old = string")...)
	p.equal(ask[pb.PlanResponse](p, 0, "plan").Outputs["t"].Change, pb.OutputPlan_ADDED)
	huge := strings.Repeat("9", 36)
	p.drop("s", `{"id": 1, "items": [{"price": 7, "n": 1}]}`, `{"id": 1, "old": "x", "items": [{"price": "1.10", "n": 2}, {"price": 9, "n": 1}, {"price": 5, "n": 1}]}`,
		`{"id": 2, "items": [{"price": 3, "n": 1, "off": "?"}]}`, `{"id": 3, "items": [{"price": 4, "n": "?"}]}`,
		`{"id": 4, "items": [{"price": `+huge+`.01, "n": 1}, {"price": `+huge+`.01, "n": 1}]}`)
	p.run(3)
	p.contains(p.reprise(0, "plan").stdout, "No changes")

	p.config(config("each.price - COALESCE(each.off, each.offf, 0)", "each.price != 5", "amount = decimal(38, 2); id = integer",
		output("h", "source.s", "id = integer", history))...)
	plan := ask[pb.PlanResponse](p, 0, "plan")
	o := plan.Outputs["t"]
	p.equal([]int64{o.RowsAdded, o.RowsRemoved, o.RowsChanged, o.NewErrors, o.FixedErrors, o.RowsBefore, o.RowsAfter}, []int64{2, 1, 3, 1, 1, 5, 6})
	amount := o.Columns["amount"]
	p.equal([]any{amount.Changed, amount.Difference, amount.Examples[0].Before, amount.Examples[0].After}, []any{1, "6.90", "2.20", "1.10"})
	p.equal(amount.SumBefore, "2"+strings.Repeat("0", 35)+"8.22")
	p.equal([]any{plan.Outputs["ids"].Change, plan.Outputs["ids"].Versions, plan.Outputs["h"].RowsAdded}, []any{pb.OutputPlan_UNAFFECTED, 0, 5})
	p.equal([]any{len(plan.MissingPaths), plan.MissingPaths[0].Path, plan.MissingPaths[0].Columns}, []any{1, "s.items.offf", "[t.amount]"})
	p.contains(p.reprise(0, "plan").stdout, "+ column id: integer", "- column old", "(+6.90)", `s-2: amount: "?" is not a number`, "1 output unaffected")
	p.equal(p.status().Revision, 1)

	p.reprise(3, "deploy", "--replay")
	p.rows("SELECT count(*), sum(amount) FILTER (amount < 100) FROM t", "6|17.10")
	p.equal(amount.SumAfter, "2"+strings.Repeat("0", 34)+"15.12")
}

func TestAPlanSamplesAndWarnsOfRefusals(t *testing.T) {
	p := newProject(t, source("s"), warehouse, output("t", "source.s", "id = integer"))
	var records []string
	for id := range 1000 {
		records = append(records, fmt.Sprintf(`{"id": %d}`, id))
	}
	p.drop("s", records...)
	p.run(0)
	p.config(source("s"), warehouse, output("t", "source.s", "id = integer", history, field("id", "IF(source.id == 999, 0, source.id)")))
	plan := ask[pb.PlanResponse](p, 0, "plan", "--sample", "100")
	p.equal([]any{plan.Sampled, plan.Outputs["t"].Versions, plan.Outputs["t"].RowsChanged}, []any{true, 100, 1})
	p.contains(plan.Refusals[0].Text, "--rebuild t")
}

func TestAPlanCountsTheRowsThatErrorsHaveLeft(t *testing.T) {
	config := func(n, columns string) []string {
		return []string{source("s"), warehouse, output("t", "source.s", columns, field("n", n)), output("h", "source.s", columns, history, field("n", n))}
	}
	p := newProject(t, config("INT(source.n)", "n = integer")...)
	p.drop("s", `{"id": 1, "n": 1}`, `{"id": 2, "n": 20}`, `{"id": 3, "n": 300}`, `{"id": 3, "n": "$301"}`, `{"id": 4, "n": 4000}`, `{"id": 5, "n": 50000}`)
	p.run(3) // 3 never gets a row
	p.drop("s", `{"id": 1, "n": 7}`, `{"id": 1, "n": "$2"}`, `{"id": 5, "n": "?"}`)
	p.run(3) // 1 and 5 keep those of their first versions
	p.config(config("IF(source.id == 2, ERROR('slip'), INT(source.n))", "id = integer; n = integer")...)
	p.reprise(3, "deploy", "--replay") // 2 keeps that of the first revision

	p.config(config("INT(REPLACE(STRING(source.n), '$', ''))", "id = integer; n = integer")...)
	plan := ask[pb.PlanResponse](p, 0, "plan").Outputs
	p.equal([]int64{plan["t"].RowsLeftByErrors, plan["t"].RowsAdded, plan["t"].FixedErrors, plan["h"].RowsLeftByErrors}, []int64{3, 1, 3, 1})
	p.contains(p.reprise(0, "plan").stdout, "counting 3 earlier rows", "s-1: 1 → 2")
	for name, o := range plan {
		p.rows("SELECT count(*), sum(n) FROM "+name, fmt.Sprint(o.RowsBefore, "|", o.Columns["n"].SumBefore))
	}
	p.reprise(3, "deploy", "--replay")
	for name, o := range plan {
		p.rows("SELECT count(*), sum(n) FROM "+name, fmt.Sprint(o.RowsAfter, "|", o.Columns["n"].SumAfter))
	}
}

func TestWhatAPlanSaysToDoNextIsEnough(t *testing.T) {
	first := []string{source("s"), warehouse, output("t", "source.s", "id = integer")}
	p := newProject(t, first...)
	p.drop("s", `{"id": 1}`)
	p.contains(p.reprise(0, "plan").stdout, "Start with `reprise run`")
	p.run(0)

	p.config(append(first, output("more", "source.s", "id = integer"))...)
	p.contains(p.reprise(0, "plan").stdout, "`reprise deploy --replay` makes it so")
	p.refuses(0, "deploy", "fills more from the stored history")
	p.reprise(0, "deploy", "--replay")
	p.rows("SELECT id FROM more", "1")

	p.config(source("s"), warehouse, output("t", "source.s", "id = integer", field("id", "source.id + 1")))
	p.reprise(0, "deploy")
	p.refuses(0, "plan", "A replay is due", "still in t")
}
