package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// The benchmarks time whole commands of the binaries that `make build` makes. Each
// checks its rows, and reports the median of a few rounds.

const (
	benchOrders = 200_000
	benchRounds = 3
)

func benchProject(b *testing.B, blocks ...string) *project {
	p := projectIn(b, blocks...)
	p.binary = filepath.Join(bin, "reprise")
	b.ReportMetric(0, "ns/op") // a benchmark's whole time, with its set-up, says nothing
	return p
}

// generate writes a file of n lines.
func (p *project) generate(name string, n int, line func(w io.Writer, dice *rand.Rand, i int)) {
	p.write(name, "")
	file, err := os.Create(p.path(name))
	p.must(err)
	w, dice := bufio.NewWriterSize(file, 1<<20), rand.New(rand.NewPCG(1, 1))
	for i := range n {
		line(w, dice, i)
	}
	p.must(w.Flush())
	p.must(file.Sync()) // or writing it back would count against the first command
	p.must(file.Close())
}

func pick[T any](dice *rand.Rand, among ...T) T { return among[dice.IntN(len(among))] }

func cents(n int) string { return fmt.Sprintf("%d.%02d", n/100, n%100) }

// writeOrder writes a made-up shop order of about 2.1 KB.
func writeOrder(w io.Writer, dice *rand.Rand, i int) {
	given, family := fmt.Sprint(pick(dice, "Given", "Prénom"), dice.IntN(10)), fmt.Sprint("Family", dice.IntN(16))
	created := time.Date(2025, 1, 1, 0, 0, dice.IntN(365*86400), 0, time.FixedZone("", 3600*pick(dice, -8, -5, 1, 9)))
	customer := dice.IntN(benchOrders)
	email := fmt.Sprintf("Customer%d@Example.com", customer)
	if dice.IntN(5) == 0 {
		email = fmt.Sprintf("%012x@marketplace.example.com", dice.Uint64()>>16)
	}
	address := fmt.Sprintf(`{"first_name":%q,"last_name":%q,"address1":"%d %s Street","address2":"",%s,"zip":"%05d","latitude":%.6f,"longitude":%.6f}`,
		given, family, dice.IntN(9999), pick(dice, "Mill", "Harbour", "Station", "Orchard", "Bridge", "Church"),
		pick(dice, `"city":"Portland","province_code":"OR","country_code":"US"`, `"city":"Québec","province_code":"QC","country_code":"CA"`,
			`"city":"Köln","province_code":"NW","country_code":"DE"`, `"city":"Bristol","province_code":"ENG","country_code":"GB"`),
		dice.IntN(99999), dice.Float64()*120-60, dice.Float64()*340-170)
	fmt.Fprintf(w, `{"id":%d,"order_number":%d,"name":"#%[2]d","token":"%016x%016x","email":%q,"created_at":%q,"updated_at":%q,"currency":"USD",`,
		5_000_000_000_000+i, 1000+i, dice.Uint64(), dice.Uint64(), email, created.Format(time.RFC3339),
		created.Add(time.Duration(dice.IntN(86400))*time.Second).Format(time.RFC3339))
	fmt.Fprintf(w, `"financial_status":%q,"test":%t,"note":%s,"tags":%q,"total_shipping_price":%q,"total_shipping_discount":%q,`,
		pick(dice, "paid", "paid", "paid", "pending", "refunded"), i%50 == 0, pick(dice, "null", "null", `"Ring \"twice\", please\nThank you"`),
		pick(dice, "", "vip", "gift, repeat"), cents(pick(dice, 100, 599, 1099)), cents(pick(dice, 0, 0, 100)))
	fmt.Fprintf(w, `"client_details":{"accept_language":"en-GB,en;q=0.8","browser_width":%d,"user_agent":"Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"},`,
		pick(dice, 390, 1280, 1920))
	fmt.Fprintf(w, `"customer":{"id":%d,"first_name":%q,"last_name":%q,"verified_email":true,"orders_count":%d},"billing_address":%s,"shipping_address":%[5]s,"line_items":[`,
		1_000_000_000_000+customer, given, family, 1+dice.IntN(40), address)
	for k, separator := pick(dice, 1, 1, 2, 2, 3, 3, 4, 8), ""; k > 0; k, separator = k-1, "," {
		price, quantity, variant := 199+dice.IntN(19800), 1+dice.IntN(4), dice.IntN(5000)
		fmt.Fprintf(w, `%s{"id":%d,"variant_id":%d,"product_id":%d,"sku":"sku-%05d","title":"%s %s","vendor":"Example Goods","quantity":%d,"price":%q,"total_discount":%q,`,
			separator, 13_000_000_000_000+i*10+k, 44_000_000_000_000+variant, 8_000_000_000_000+variant/4, variant,
			pick(dice, "Plain", "Woven", "Brass", "Pocket", "Large", "Alpine", "Recycled", "Garden"),
			pick(dice, "Bowl", "Scarf", "Clock", "Teapot", "Journal", "Satchel", "Lantern", "Cushion", "Flask", "Stool"),
			quantity, cents(price), cents(pick(dice, 0, 0, 0, price/10)))
		fmt.Fprintf(w, `"grams":%d,"taxable":true,"requires_shipping":true,"fulfillment_status":%s,"tax_lines":[{"title":"Sales tax","rate":0.0825,"price":%q}]}`,
			50+dice.IntN(3950), pick(dice, "null", `"fulfilled"`), cents(price*quantity*825/10000))
	}
	fmt.Fprint(w, "]}\n")
}

// publishedOrders is how many of the orders are not tests.
const publishedOrders = benchOrders - benchOrders/50

// ordersProject has the headline workload, with these blocks and lines for its output.
func ordersProject(b *testing.B, source, destination string, lines ...string) *project {
	p := benchProject(b)
	p.generate("in/orders-1.jsonl", benchOrders, writeOrder)
	mapping, err := os.ReadFile("testdata/bench/orders.hcl")
	p.must(err)
	p.config(string(mapping), source, destination, block("output", "orders", append(lines, "from = model.order", "schema = schema.order")...))
	return p
}

// A cost is what one command, or some calls on a daemon, took.
type cost struct {
	seconds float64
	cpu     float64 // in seconds, with its plugins'
	peakMB  float64 // of its own anonymous memory, without its plugins'
}

var anonymous = regexp.MustCompile(`RssAnon:\s*(\d+)`)

// watch times work, and samples a process's memory meanwhile.
func watch(pid int, work func()) (c cost) {
	began, ended := time.Now(), make(chan struct{})
	var sampling sync.WaitGroup
	sampling.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); ; {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			if found := anonymous.FindSubmatch(status); found != nil {
				kb, _ := strconv.ParseFloat(string(found[1]), 64)
				c.peakMB = max(c.peakMB, kb/1024)
			}
			select {
			case <-ended:
				return
			case <-tick:
			}
		}
	})
	work()
	c.seconds = time.Since(began).Seconds()
	close(ended)
	sampling.Wait()
	return c
}

func (p *project) measure(command *exec.Cmd) cost { return p.measureEnding(0, command) }

// measureEnding runs a command that must end with this status.
func (p *project) measureEnding(status int, command *exec.Cmd) cost {
	var output bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = p.dir, &output, &output
	p.must(command.Start())
	c := watch(command.Process.Pid, func() { _ = command.Wait() }) // its state says how it ended
	state := command.ProcessState
	if c.cpu = (state.UserTime() + state.SystemTime()).Seconds(); state.ExitCode() != status {
		p.Fatalf("%s: %s\n%s", command, state, &output)
	}
	return c
}

func (d *daemon) measure(calls func()) cost {
	pid := d.process.Process.Pid
	before := d.cpuSeconds(pid)
	c := watch(pid, calls)
	c.cpu = d.cpuSeconds(pid) - before
	return c
}

func (p *project) time(args ...string) cost {
	p.Helper()
	return p.measure(p.command(p.Context(), args...))
}

// firstLoad times a run on an empty store.
func (p *project) firstLoad() cost {
	p.Helper()
	for _, old := range []string{".reprise", "out", "warehouse.duckdb"} {
		p.remove(old)
	}
	return p.time("run")
}

// figures gathers each figure's values over the rounds.
type figures map[string][]float64

func (f figures) add(name string, v float64) { f[name] = append(f[name], v) }

func (f figures) report(b *testing.B) {
	for name, values := range f {
		b.ReportMetric(percentile(values, 50), name)
	}
}

func percentile(values []float64, p int) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)-1)*p/100]
}

// bytesOnDisk leaves out the holes of sparse files.
func (p *project) bytesOnDisk(name string) (total float64) {
	p.must(filepath.Walk(p.path(name), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += 512 * float64(info.Sys().(*syscall.Stat_t).Blocks)
		}
		return err
	}))
	return total
}

// digest sums up the rows of JSON Lines files, by DuckDB, whatever their order.
func (p *project) digest(glob, columns string) string {
	p.Helper()
	if _, err := os.Stat(p.path("warehouse.duckdb")); err != nil {
		p.write("empty/main.hcl", `source "s" { identity = ["source.id"] }`+"\n"+warehouse+"\n"+output("t", "source.s", "id = integer"))
		p.reprise(0, "run", "-c", "empty")
		p.must(os.Rename(p.path("empty/warehouse.duckdb"), p.path("warehouse.duckdb")))
		p.remove("empty")
	}
	rows, err := p.query(fmt.Sprintf("SELECT count(*), sum(hash(t::VARCHAR)) FROM read_json('%s', format = 'newline_delimited', columns = {%s}) t", p.path(glob), columns))
	p.must(err)
	return rows[0]
}
