package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

const pushedOrders = `source "orders" { identity = ["source.id"] }`

// pushers returns a way to push to a source through each interface.
func (d *daemon) pushers(source string) map[string]func(records []byte) error {
	d.web.Transport = &http.Transport{MaxIdleConnsPerHost: 64}
	return map[string]func([]byte) error{
		"grpc": func(records []byte) error {
			_, err := d.api.Push(d.Context(), &pb.PushRequest{Source: source, Records: records})
			return err
		},
		"rest": func(records []byte) error {
			status, reply, err := d.send("POST", "/v1/sources/"+source+"/records", bytes.NewReader(records))
			if err == nil && status != http.StatusOK {
				err = fmt.Errorf("status %d: %s", status, reply)
			}
			return err
		},
	}
}

// together has some clients work through n requests, and returns the seconds that it took.
func (p *project) together(clients, n int, request func(i int) error) float64 {
	var next atomic.Int64
	var all errgroup.Group
	began := time.Now()
	for range clients {
		all.Go(func() (err error) {
			for i := int(next.Add(1)) - 1; i < n && err == nil; i = int(next.Add(1)) - 1 {
				err = request(i)
			}
			return err
		})
	}
	p.must(all.Wait())
	return time.Since(began).Seconds()
}

// BenchmarkPushBatches stores the headline orders: from a file, and pushed 2,000 at a time by 4 clients.
func BenchmarkPushBatches(b *testing.B) {
	p, f := benchProject(b), figures{}
	p.generate("in/orders-1.jsonl", benchOrders, writeOrder)
	var batches [][]byte
	for i, line := range bytes.SplitAfter([]byte(p.read("in/orders-1.jsonl")), []byte("\n"))[:benchOrders] {
		if i%2000 == 0 {
			batches = append(batches, nil)
		}
		batches[i/2000] = append(batches[i/2000], line...)
	}
	for range benchRounds {
		p.config(source("orders"))
		file := p.firstLoad().seconds
		f.add("file-records/s", benchOrders/file)
		p.config(pushedOrders)
		for _, way := range []string{"grpc", "rest"} {
			p.remove(".reprise")
			d := p.serve()
			push := d.pushers("orders")[way]
			f.add(way+"-%-of-file", 100*file/p.together(4, len(batches), func(i int) error { return push(batches[i]) }))
			p.equal(p.status().Sources["orders"].Records, benchOrders)
			d.stop(syscall.SIGTERM)
		}
	}
	f.report(b)
}

// BenchmarkPushOneRecord has 64 clients push small records one at a time, which go on into DuckDB.
func BenchmarkPushOneRecord(b *testing.B) {
	const pushes = 30_000
	p, f := benchProject(b, pushedOrders, warehouse, output("t", "source.orders", "id = integer; total = decimal(9, 2)")), figures{}
	d, sent := p.serve(), 0
	for range benchRounds {
		for way, push := range d.pushers("orders") {
			f.add(way+"-pushes/s", pushes/p.together(64, pushes, func(i int) error {
				return push(fmt.Appendf(nil, `{"id":%d,"email":"customer%d@example.com","status":"paid","total":%q}`, sent+i, i, cents(i)))
			}))
			sent += pushes
		}
	}
	p.rowsBecome("SELECT count(DISTINCT id) FROM t", fmt.Sprint(sent))
	f.report(b)
}

// BenchmarkPushToRow times pushes until another process can read their rows in DuckDB.
func BenchmarkPushToRow(b *testing.B) {
	p := ordersProject(b, pushedOrders, warehouse, "destination = destination.warehouse")
	d := p.serve()
	push := d.pushers("orders")["rest"]
	for rest := []byte(p.read("in/orders-1.jsonl")); len(rest) > 0; {
		end := bytes.LastIndexByte(rest[:min(len(rest), 16<<20)], '\n') + 1
		p.must(push(rest[:end]))
		rest = rest[end:]
	}
	p.rowsBecome("SELECT count(*) FROM orders", fmt.Sprint(publishedOrders))

	next := benchOrders
	for _, phase := range []string{"quiet", "replaying"} {
		// A push every 50 ms, and a reader that asks for the newest order again and again.
		const pushes = 300
		sentAt, first := make([]atomic.Int64, pushes), next
		var pushing errgroup.Group
		pushing.Go(func() (err error) {
			for i, tick := 0, time.Tick(50*time.Millisecond); i < pushes && err == nil; i++ {
				<-tick
				sentAt[i].Store(time.Now().UnixNano())
				err = push(fmt.Appendf(nil, `{"id":"new%d","order_number":%d}`, first+i, 1000+first+i))
				if phase == "replaying" && i%5 == 0 && err == nil { // this starts another only when the last has ended
					_, err = d.api.StartReplay(d.Context(), &pb.ReplayRequest{Source: "orders"})
				}
			}
			return err
		})
		var waits []float64
		for deadline := time.Now().Add(2 * time.Minute); len(waits) < pushes && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
			rows, err := p.query("SELECT max(order_id::BIGINT) - 1000 FROM orders")
			if err != nil { // the file is busy
				continue
			}
			for newest, _ := strconv.Atoi(rows[0]); next <= newest; next++ {
				waits = append(waits, time.Since(time.Unix(0, sentAt[next-first].Load())).Seconds())
			}
		}
		p.must(pushing.Wait())
		p.equal(len(waits), pushes)
		b.ReportMetric(percentile(waits, 50), phase+"-p50-s")
		b.ReportMetric(percentile(waits, 99), phase+"-p99-s")
	}
}

// BenchmarkLargeStore loads ten times the headline orders, and then asks a daemon about them.
func BenchmarkLargeStore(b *testing.B) {
	const orders = 10 * benchOrders
	p := ordersProject(b, source("orders"), files, toFiles)
	small := p.firstLoad()
	p.generate("in/orders-1.jsonl", orders, writeOrder)
	large := p.firstLoad()
	b.ReportMetric(large.seconds, "load-s")
	b.ReportMetric(large.seconds/small.seconds, "large/small")
	b.ReportMetric(small.peakMB, "small-peak-MB")
	b.ReportMetric(large.peakMB, "large-peak-MB")
	b.ReportMetric(1000*p.time("run").seconds, "idle-run-ms")
	p.replayParts(b, orders)

	d, dice := p.serve(), rand.New(rand.NewPCG(1, 1))
	var previews []float64
	for range 200 {
		i, began := 1+50*dice.IntN(orders/50), time.Now()
		reply, err := d.api.Preview(d.Context(), &pb.PreviewRequest{Name: "orders", Id: orderID(i)})
		previews = append(previews, 1000*time.Since(began).Seconds())
		p.must(err)
		p.contains(reply.Result, fmt.Sprintf(`"order_id":"%d"`, 1000+i))
	}
	b.ReportMetric(percentile(previews, 50), "preview-p50-ms")
	b.ReportMetric(percentile(previews, 99), "preview-p99-ms")

	const idle = 30 * time.Second
	time.Sleep(10 * time.Second) // for the store to finish compacting
	before := p.cpuSeconds(d.process.Process.Pid)
	time.Sleep(idle)
	b.ReportMetric(100*(p.cpuSeconds(d.process.Process.Pid)-before)/idle.Seconds(), "idle-%-of-a-core")
}

// replayParts times the replay of all the orders, and against that of 100 and of a window with 1%.
func (p *project) replayParts(b *testing.B, orders int) {
	replay := func(limits ...string) (c cost, rows int) {
		p.remove("out/orders")
		c = p.time(append([]string{"replay", "orders"}, limits...)...)
		count, _, _ := strings.Cut(p.digest("out/orders/*.jsonl", "order_id: 'VARCHAR'"), "|")
		rows, err := strconv.Atoi(count)
		p.must(err)
		return c, rows
	}
	full, rows := replay()
	p.equal(rows, orders-orders/50)
	b.ReportMetric(full.seconds, "replay-s")
	b.ReportMetric(full.peakMB, "replay-peak-MB")

	var ids []string
	for i := 1; i < orders; i += orders / 100 {
		ids = append(ids, orderID(i))
	}
	some, rows := replay("--ids", strings.Join(ids, ","))
	p.equal(rows, 100)
	b.ReportMetric(100*some.seconds/full.seconds, "100-ids-%")

	collected := func(i int) string {
		return ask[pb.HistoryResponse](p, 0, "history", "orders", orderID(i)).Versions[0].CollectedAt.AsTime().Format(time.RFC3339Nano)
	}
	window, rows := replay("--after", collected(orders/2), "--before", collected(orders/2+orders/100))
	if rows < orders/200 || rows > orders/50 { // orders that are stored together share their time
		p.Fatalf("the window has %d rows, which is not about 1%%", rows)
	}
	b.ReportMetric(100*window.seconds/full.seconds, "1%-window-%")
}

func orderID(i int) string { return fmt.Sprint(5_000_000_000_000 + i) }

// cpuSeconds counts the daemon, its plugins, and those that have ended.
func (p *project) cpuSeconds(daemon int) (seconds float64) {
	for _, pid := range append(p.pluginProcesses(), daemon) {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		_, fields, _ := strings.Cut(string(stat), ") ")
		for i, field := range strings.Fields(fields) {
			if ticks, _ := strconv.ParseFloat(field, 64); 11 <= i && i <= 14 {
				seconds += ticks / 100
			}
		}
	}
	return seconds
}
