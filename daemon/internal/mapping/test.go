package mapping

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// testTime is when a test's records were collected, unless they say.
var testTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// A collected is a test's record, as a store would hold it.
type collected struct {
	Match
	Identity
	source     *config.Source
	superseded bool
}

// RunTest maps a test's records, and lists how the outcome differs from what it expects.
func (g *Graph) RunTest(ctx context.Context, test *config.Test) (differences []string, err error) {
	target := g.TargetOf(test)
	if target.Output != nil && target.Output.Columns == nil {
		return []string{fmt.Sprintf("the output %s has no schema, and a test reads no table; give it one, or test its model", target.Name())}, nil
	}
	versions, failures := g.collect(test.Records)
	everyVersion := target.Output != nil && (target.Output.Mode == column.History || target.Output.Mode == column.Append)
	var rows []string
	for _, v := range versions {
		if v.Deleted || v.superseded && !everyVersion || !slices.Contains(Sources(target.From()), v.source) {
			continue
		}
		preview, err := g.Preview(ctx, target, v.source, v.Version, g.linksAmong(versions))
		if err != nil {
			return nil, err
		}
		if preview.Err != nil {
			failures = append(failures, fmt.Sprintf("record %s: %v", v.Version.ID, Cause(preview.Err)))
		} else {
			rows = append(rows, preview.Rows...)
		}
	}
	expected := func(failure string) bool {
		return test.ExpectError != "" && strings.Contains(failure, test.ExpectError)
	}
	if test.ExpectError != "" && !slices.ContainsFunc(failures, expected) {
		differences = append(differences, fmt.Sprintf("no error holds %q", test.ExpectError))
	}
	for _, failure := range slices.DeleteFunc(failures, expected) {
		differences = append(differences, "unexpected error in "+failure)
	}
	if test.Expect == "" {
		return differences, nil
	}
	want, errWant := value.ParseJSON(test.Expect)
	got, errGot := value.ParseJSON("[" + strings.Join(rows, ",") + "]")
	if err := cmp.Or(errWant, errGot); err != nil {
		return append(differences, err.Error()), nil
	}
	return diffLists(differences, "", want.List(), got.List()), nil
}

func (g *Graph) collect(records []config.TestRecord) (versions []*collected, failures []string) {
	for i, r := range records {
		v := &collected{source: r.Source, Match: Match{Version: Version{Number: 1, CollectedAt: testTime.UnixMicro()}, Order: uint64(i)}}
		if !r.CollectedAt.IsZero() {
			v.CollectedAt = r.CollectedAt.UnixMicro()
		}
		var err error
		if v.Record, err = value.ParseJSON(r.JSON); err == nil {
			v.Identity, err = g.Identifier(r.Source)(v.Version)
		}
		if err != nil {
			failures = append(failures, fmt.Sprintf("record block %d: %v", i+1, err))
			continue
		}
		v.Version.ID = v.ID // of its identity
		for _, earlier := range versions {
			if earlier.source != v.source || earlier.Version.ID != v.Version.ID {
				continue
			}
			if v.Number, v.Order = v.Number+1, earlier.Order; earlier.superseded {
				continue
			}
			if v.Deleted && v.Rank == "" {
				v.Rank = earlier.Rank
			}
			v.superseded, earlier.superseded = v.Rank < earlier.Rank, v.Rank >= earlier.Rank
		}
		versions = append(versions, v)
	}
	return versions, failures
}

func (g *Graph) linksAmong(versions []*collected) Links {
	return func(dst []Match, side Side, key []byte, _ *value.Arena) ([]Match, error) {
		start, keyer := len(dst), g.Keyer(side)
		for _, v := range versions {
			if v.source != side.Source() || v.superseded || v.Deleted {
				continue
			}
			// A record whose key fails has none, as in the store.
			if keys, err := keyer(v.Version); err == nil && slices.ContainsFunc(keys, func(own []byte) bool { return slices.Equal(own, key) }) {
				dst = append(dst, v.Match)
			}
		}
		slices.SortFunc(dst[start:], byOrder)
		return dst, nil
	}
}

// diff compares the fields that want names, and leaves the others alone.
func diff(differences []string, path string, want, got value.Value) []string {
	switch {
	case want.Kind() == value.List && got.Kind() == value.List:
		return diffLists(differences, path, want.List(), got.List())
	case want.Kind() == value.Object && got.Kind() == value.Object:
		names := got.Shape().Names
		for i, name := range want.Shape().Names {
			place := path + "." + name
			if !strings.Contains(path, ":") {
				place = path + ": " + name
			}
			wanted, _ := want.Member(i) // parsed JSON has no failed member
			if j := slices.Index(names, name); j >= 0 {
				differences = diff(differences, place, wanted, value.OrFailed(got.Member(j)))
			} else {
				differences = append(differences, fmt.Sprintf("%s: there is no such field.%s", place, suggest(name, names)))
			}
		}
		return differences
	}
	if equal, _ := value.Equal(want, got); equal && want.Kind() == got.Kind() {
		return differences
	}
	return append(differences, fmt.Sprintf("%s\n  - %s\n  + %s", path, whole(want), whole(got)))
}

func diffLists(differences []string, path string, want, got []value.Value) []string {
	for i := range max(len(want), len(got)) {
		place := fmt.Sprintf("%s[%d]", path, i+1)
		if path == "" {
			place = fmt.Sprintf("row %d", i+1)
		}
		switch {
		case i >= len(got):
			differences = append(differences, fmt.Sprintf("%s is missing\n  - %s", place, whole(want[i])))
		case i >= len(want):
			differences = append(differences, fmt.Sprintf("%s is not expected\n  + %s", place, whole(got[i])))
		default:
			differences = diff(differences, place, want[i], got[i])
		}
	}
	return differences
}

func whole(v value.Value) []byte {
	text, _ := value.AppendJSON(nil, v) // it was parsed from JSON
	return text
}
