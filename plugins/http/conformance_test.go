package http

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/sdk/conformance"
	"github.com/reprise-data/reprise/sdk/poll/polltest"
)

func TestConformance(t *testing.T) {
	api, tokens := newTable(9), &polltest.TokenServer{}
	api.before = func(int) bool { tokens.Expire(); return false }
	var records []string
	for id := range api.rows {
		records = append(records, api.record(id))
	}
	conformance.Source{
		Binary:   daemontest.Plugin(t, "http"),
		Settings: guarded(t, tokens, api.ServeHTTP, incremental).Settings,
		Mistakes: conformance.Mistakes{
			Bad:    conformance.Settings{"url": "orders", "paging": "scroll", "records": "data", "cursor": "nonesuch", "max_response_mb": 0},
			Denied: conformance.Settings{"client_secret": "a wrong secret"},
		},
		Records: records,
		Add: func(*testing.T) []string {
			api.mu.Lock()
			defer api.mu.Unlock()
			api.rows[10] = hour(9).Add(-time.Minute)
			return []string{api.record(10)}
		},
		Idle: conformance.Settings{"url": serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })},
	}.Test(t)
}

// BenchmarkRead reads pages of 100 records from an envelope, with a cursor, over loopback.
func BenchmarkRead(b *testing.B) {
	record := `{"id":9007199254740993,"at":"2026-03-02T10:00:00Z","email":"buyer@example.com","lines":[` +
		strings.Repeat(`{"sku":"A-100","title":"A plain white shirt","price":19.90,"quantity":2},`, 5) + `{}]}`
	records := "[" + strings.Repeat(record+",", 99) + record + "]"
	for _, n := range []int{100, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			d := daemon(serve(b, func(w http.ResponseWriter, r *http.Request) {
				page, _ := strconv.Atoi(r.FormValue("cursor"))
				fmt.Fprintf(w, `{"data":%s,"next":%d}`, records, (page+1)%(n/100))
			}), polltest.With(incremental, settings{"records": "data", "paging": "cursor", "next": "next"}))
			b.SetBytes(int64(n * len(record)))
			for b.Loop() {
				if err := d.Read(b); err != nil || len(d.Records) != n || d.Records[n-1] != record {
					b.Fatal(len(d.Records), err)
				}
			}
			b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds(), "records/s")
		})
	}
}
