package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

func (s *session) plan() *cobra.Command {
	request := new(pb.PlanRequest)
	command := s.command("plan", "Show which rows and sums a deploy and a replay would change", takes(),
		func(ctx context.Context, api pb.RepriseServiceClient, _ []string) error {
			stream, err := api.Plan(ctx, request)
			plan, err := follow(stream, err, func(r *pb.PlanResponse) (*pb.Progress, string) {
				return r.Progress, count(r.Progress.GetDone(), "version")
			})
			if err != nil {
				return err
			}
			printDiagnostics(plan.Warnings)
			if err := s.show(plan, func() { printPlan(plan) }); err != nil {
				return err
			}
			tellReplayDue(plan.ReplayDue)
			return nil
		})
	command.Long = command.Short + ".\nIt maps the stored history with the running revision and with the files, and writes nothing."
	command.Flags().Int64Var(&request.Sample, "sample", 0, "for a quick look, map only `N` versions of each source")
	return command
}

func printPlan(plan *pb.PlanResponse) {
	var added, changed, removed, newErrors int64
	affected := 0
	for _, name := range sortedNames(plan.Outputs) {
		if o := plan.Outputs[name]; o.Change != pb.OutputPlan_UNAFFECTED {
			printOutputPlan(name, o)
			affected++
			added, changed, removed, newErrors = added+o.RowsAdded, changed+o.RowsChanged, removed+o.RowsRemoved, newErrors+o.NewErrors
		}
	}
	for _, missing := range plan.MissingPaths {
		fmt.Printf("? No stored record has %s, which goes into %s.\n\n", printable(missing.Path), printable(strings.Join(missing.Columns, ", ")))
	}
	for _, refusal := range plan.Refusals {
		fmt.Printf("A deploy would be refused.\n%s\n\n", refusal.Text)
	}
	if plan.Revision == 0 {
		fmt.Println("Nothing has been collected yet, so there are no rows to compare. Start with `reprise run`.")
		return
	}
	if affected == 0 {
		fmt.Printf("No changes: the files map every record as revision %d does.\n", plan.Revision)
		return
	}
	fmt.Printf("Plan: %s to add, %s to change, %s to remove; %s. %s unaffected.\n", count(added, "row"), humanize.Comma(changed),
		humanize.Comma(removed), count(newErrors, "new error"), count(len(plan.Outputs)-affected, "output"))
	if plan.Sampled {
		fmt.Println("These figures are those of a sample.")
	}
	if len(plan.Refusals) == 0 {
		fmt.Println("`reprise deploy --replay` makes it so.")
	}
}

func printOutputPlan(name string, o *pb.OutputPlan) {
	if o.Change == pb.OutputPlan_REMOVED {
		fmt.Printf("- output %q is no longer written. Its table stays as it is.\n\n", name)
		return
	}
	if o.Change == pb.OutputPlan_ADDED {
		fmt.Printf("+ output %q (%s): a new table of %s, with %s\n", name, o.Mode, count(len(o.SchemaChanges), "column"), count(o.RowsAfter, "row"))
	} else {
		fmt.Printf("~ output %q (%s): %s → %s\n", name, o.Mode, humanize.Comma(o.RowsBefore), count(o.RowsAfter, "row"))
		printSchemaChanges(o.SchemaChanges)
		printRows("+", "added", o.RowsAdded, o.AddedExamples)
		printRows("-", "removed", o.RowsRemoved, o.RemovedExamples)
		printRows("~", "changed", o.RowsChanged, nil)
	}
	if o.FixedErrors > 0 {
		fmt.Printf("    ✓ %s fixed\n", count(o.FixedErrors, "error"))
	}
	if o.RowsLeftByErrors > 0 {
		fmt.Printf("    · counting %s that errored versions have left in the table\n", count(o.RowsLeftByErrors, "earlier row"))
	}
	switch {
	case o.NewErrors > 0 && o.Change == pb.OutputPlan_ADDED:
		fmt.Printf("    ! %s; those records get no rows\n", count(o.NewErrors, "new error"))
	case o.NewErrors > 0:
		fmt.Printf("    ! %s; those records keep the rows that they have\n", count(o.NewErrors, "new error"))
	}
	for _, e := range o.ErrorExamples {
		fmt.Printf("          %s: %s\n", exampleName(e), printable(e.Error))
	}
	for _, column := range o.ColumnOrder {
		printColumnPlan(column, o.Columns[column], o.Change == pb.OutputPlan_ADDED)
	}
	if o.Change == pb.OutputPlan_CHANGED && o.RowsAdded+o.RowsRemoved+o.RowsChanged+o.NewErrors+o.FixedErrors == 0 && len(o.SchemaChanges) == 0 {
		fmt.Println("    The mapping is another, but its rows are the same. A new field needs a column in the schema.")
	}
	if o.Mode == "append" && o.Change == pb.OutputPlan_CHANGED {
		fmt.Println("\n    An append table keeps its rows: `reprise replay` adds the new ones, and `deploy --rebuild` replaces them.")
	}
	fmt.Println()
}

func printSchemaChanges(changes []*pb.SchemaChange) {
	for _, c := range changes {
		switch {
		case c.Before == "":
			fmt.Printf("    + column %s: %s\n", c.Column, c.After)
		case c.After == "":
			fmt.Printf("    - column %s: stays in the table, and gets nulls\n", c.Column)
		default:
			fmt.Printf("    ~ column %s: %s → %s\n", c.Column, c.Before, c.After)
		}
	}
}

func printRows(sign, what string, rows int64, examples []*pb.PlanExample) {
	var names []string
	for _, e := range examples {
		names = append(names, exampleName(e))
	}
	if len(names) > 0 {
		what += ", such as those of " + strings.Join(names, ", ")
	}
	if rows > 0 {
		fmt.Printf("    %s %s %s\n", sign, count(rows, "row"), what)
	}
}

func printColumnPlan(name string, c *pb.ColumnPlan, isNew bool) {
	sumChanges := strings.ContainsAny(c.Difference, "123456789")
	if c.Changed == 0 && !sumChanges {
		return
	}
	if isNew {
		fmt.Printf("      %s: sum %s\n", name, grouped(c.SumAfter))
		return
	}
	var facts []string
	if c.Changed > 0 {
		facts = append(facts, count(c.Changed, "change"))
	}
	if sign := "+"; sumChanges {
		if c.Difference[0] == '-' {
			sign = ""
		}
		facts = append(facts, fmt.Sprintf("sum %s → %s (%s%s)", grouped(c.SumBefore), grouped(c.SumAfter), sign, grouped(c.Difference)))
	}
	fmt.Printf("\n      %s: %s\n", name, strings.Join(facts, "; "))
	for _, e := range c.Examples {
		fmt.Printf("          %s: %s → %s\n", exampleName(e), printable(e.Before), printable(e.After))
	}
}

func exampleName(e *pb.PlanExample) string { return printable(e.Source + "-" + e.Id) }

// grouped puts commas into a decimal, and keeps every digit.
func grouped(number string) string {
	whole, _, _ := strings.Cut(number, ".")
	for at := len(whole) - 3; at > 0 && whole[at-1] != '-'; at -= 3 {
		number = number[:at] + "," + number[at:]
	}
	return number
}
