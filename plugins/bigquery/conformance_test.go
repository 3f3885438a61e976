package bigquery

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/wkb"

	"github.com/reprise-data/reprise/plugins/bigquery/internal/fake"
	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/conformance"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t)
	d := w.kit(t)
	d.Test(t)
	var calls atomic.Int64
	w.Intercept(func(string) (none fake.Fault) { calls.Add(1); return none })
	t.Run("under the daemon", daemontest.Destination{
		Name: "bigquery", Kit: d, Type: "list(string)", Refused: `["a",null]`, Reason: "holds a null",
		Activity: func() int { return int(calls.Load()) },
	}.Test)
}

func TestConformanceOnRealAccount(t *testing.T) {
	key := os.Getenv("REPRISE_BIGQUERY_CREDENTIALS")
	if key == "" {
		t.Skip("set REPRISE_BIGQUERY_CREDENTIALS, REPRISE_BIGQUERY_PROJECT and REPRISE_BIGQUERY_DATASET to test against BigQuery")
	}
	settings := conformance.Settings{"project": os.Getenv("REPRISE_BIGQUERY_PROJECT"), "dataset": os.Getenv("REPRISE_BIGQUERY_DATASET"), "credentials": key}
	(&warehouse{t: t, settings: settings}).kit(t).Test(t)
}

func pointAt(longitude, latitude float64) string {
	return strconv.Quote(base64.StdEncoding.EncodeToString(wkb.MustMarshal(orb.Point{longitude, latitude})))
}

// strangersKey returns the account's key under a name that no account has.
func (w *warehouse) strangersKey() string {
	var key map[string]any
	check(w.t, json.Unmarshal([]byte(w.settings["credentials"].(string)), &key))
	key["client_email"] = "nobody@shop.example"
	text, err := json.MarshalIndent(key, "", "  ")
	check(w.t, err)
	return string(text)
}

func (w *warehouse) kit(t *testing.T) conformance.Destination {
	dataset := w.user()
	return conformance.Destination{
		Binary:   daemontest.Plugin(t, "bigquery"),
		Settings: w.settings,
		Mistakes: conformance.Mistakes{
			Bad: conformance.Settings{
				"project": "Shop Analytics", "dataset": "no_such_dataset", "credentials": "key.json", "auth": "password",
				"partition_unit": "week", "endpoint": "https://127.0.0.1", "storage_endpoint": "127.0.0.1",
			},
			Denied: conformance.Settings{"credentials": w.strangersKey()},
		},
		Read: func(t *testing.T, table sdk.Table) (rows []string) {
			for _, row := range read(t, dataset.Table(table.Name)) {
				line, err := json.Marshal(row)
				check(t, err)
				rows = append(rows, string(line))
			}
			return rows
		},
		Drop: func(t *testing.T, table string) {
			if err := dataset.Table(table).Delete(t.Context()); !hasCode(err, http.StatusNotFound) {
				check(t, err)
			}
		},
		Limits: conformance.NoNullElements | conformance.NullListIsEmpty | conformance.RoundedJSON | conformance.RoundedGeometry | conformance.PlainNames,
		Refused: []conformance.Value{
			{Type: jsonType, JSON: `"[18446744073709551616]"`},
			{Type: point, JSON: pointAt(10, 100)},
		},
	}
}
