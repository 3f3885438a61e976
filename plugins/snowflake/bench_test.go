package snowflake

import (
	"fmt"
	"testing"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/plugins/internal/orders"
	"github.com/reprise-data/reprise/sdk/conformance"
)

// BenchmarkOrders measures a replay, in which each row has a key. Unlike a real
// stage, the fake's needs no encryption.
func BenchmarkOrders(b *testing.B) {
	binary := daemontest.Plugin(b, "snowflake")
	for _, rows := range []int{orders.Small, orders.Large} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			_, replay := orders.Batches(b, rows)
			a := newAccount(b)
			conformance.Destination{Binary: binary, Settings: a.settings}.Measure(b, orders.Table, replay)
			a.want("SELECT "+orders.Counts+` FROM @"ORDER_HISTORY"`, fmt.Sprintf("%[1]d|%[1]d|%[1]d|%[1]d", rows))
		})
	}
}
