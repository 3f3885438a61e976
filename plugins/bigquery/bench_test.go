package bigquery

import (
	"fmt"
	"testing"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/plugins/internal/orders"
	"github.com/reprise-data/reprise/sdk/conformance"
	"github.com/reprise-data/reprise/sdk/sqlwriter"
)

// BenchmarkOrders measures a replay, in which each row has a key.
func BenchmarkOrders(b *testing.B) {
	binary := daemontest.Plugin(b, "bigquery")
	for _, rows := range []int{orders.Small, orders.Large} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			_, replay := orders.Batches(b, rows)
			w := newWarehouse(b)
			conformance.Destination{Binary: binary, Settings: w.settings}.Measure(b, orders.Table, replay)

			d := &dialect{settings: w.destination().settings}
			s, err := d.connect(b.Context())
			check(b, err)
			defer s.Close()
			got, err := s.Query(b.Context(), sqlwriter.Statement{SQL: "SELECT " + orders.Counts + " FROM " + d.Qualify(d.Target(orders.Table.Name))})
			if want := fmt.Sprint([][]int{{rows, rows, rows, rows}}); fmt.Sprint(got) != want {
				b.Fatalf("the counts are %v (%v), want %s", got, err, want)
			}
		})
	}
}
