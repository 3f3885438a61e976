package e2e

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/reprise-data/reprise/plugins/postgres/pgtest"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// BenchmarkWorkloads loads each workload, changes its mapping and replays it. Its parts
// are named as in Workloads/tiny/rest/large.
func BenchmarkWorkloads(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			for _, way := range []string{"cli", "rest", "grpc"} {
				b.Run(way, func(b *testing.B) {
					var smallLoad, smallReplay cost
					b.Run("small", func(b *testing.B) { smallLoad, smallReplay = w.plan(w.large/10).run(b, way) })
					b.Run("large", func(b *testing.B) {
						if load, replay := w.plan(w.large).run(b, way); smallLoad.seconds > 0 {
							b.ReportMetric(load.seconds/smallLoad.seconds, "load/small")
							b.ReportMetric(replay.seconds/smallReplay.seconds, "replay/small")
						}
					})
				})
			}
		})
	}
}

func (j job) run(b *testing.B, way string) (load, replay cost) {
	p, destination, pushes := benchProject(b), warehouse, way != "cli" && !j.read
	query, first := p.query, j.inputs[0].source
	if j.postgres {
		server := pgtest.Start(b, "fsync=on")
		destination = block("destination", "warehouse", postgresConfig(server))
		query = func(sql string) ([]string, error) { return server.Query(b, sql), nil }
	}
	var sources []string
	for _, in := range j.inputs {
		if p.generate(in.file(), in.lines, in.line); pushes {
			sources = append(sources, pushed(in.source))
		} else {
			sources = append(sources, strings.Replace(source(in.source, `schedule = "@manual"`), "jsonl", in.format, 1))
		}
	}
	configure := func(factor int) {
		p.config(slices.Concat(sources, j.blocks, []string{destination, fmt.Sprintf("constants { factor = %d }", factor)})...)
	}
	check := func(factor int) {
		rows, err := query("SELECT count(*), coalesce(sum(n), 0) FROM (" + cmp.Or(j.query, "SELECT n FROM t") + ") AS q")
		p.must(err)
		p.equal(rows[0], fmt.Sprint(j.rows, "|", j.sum*factor+j.others))
		p.equal(p.status().Outputs["t"].GetErrors(), j.errors)
	}
	configure(1)
	if way == "cli" {
		status := min(j.errors, 1) * 3
		load = p.measureEnding(status, p.command(p.Context(), "run"))
		check(1)
		b.ReportMetric(p.time("run").seconds, "idle-s")
		configure(2)
		replay = p.measureEnding(status, p.command(p.Context(), "replay", first, "--all-versions"))
	} else {
		d := p.serve()
		defer d.stop(syscall.SIGTERM)
		load = d.measure(func() {
			for i := len(j.inputs) - 1; pushes && i >= 0; i-- { // linked records first
				d.pushFile(way, j.inputs[i])
			}
			d.await(way, "/v1/run", "", func() (reports, error) { return d.api.Run(d.Context(), new(pb.RunRequest)) })
		})
		check(1)
		configure(2)
		d.reprise(0, "run") // it deploys, and waits until the tables are open again
		replay = d.measure(func() {
			d.await(way, "/v1/sources/"+first+"/replay-and-wait", `{"all_versions": true}`, func() (reports, error) {
				return d.api.RunReplay(d.Context(), &pb.ReplayRequest{Source: first, AllVersions: true})
			})
		})
	}
	check(2)
	figures{"load-s": {load.seconds}, "load-cpu-s": {load.cpu}, "replay-s": {replay.seconds}, "replay-cpu-s": {replay.cpu},
		"peak-MB": {max(load.peakMB, replay.peakMB)}}.report(b)
	return load, replay
}

func (in input) file() string { return "in/" + in.source + "-1." + in.format }

// pushFile pushes an input in order, about 4 MiB at a time.
func (d *daemon) pushFile(way string, in input) {
	rest, err := os.ReadFile(d.path(in.file()))
	d.must(err)
	for push := d.pushers(in.source)[way]; len(rest) > 0; {
		end := bytes.LastIndexByte(rest[:min(len(rest), 4<<20)], '\n') + 1
		d.must(push(rest[:end]))
		rest = rest[end:]
	}
}

type reports = grpc.ServerStreamingClient[pb.Report]

// await makes a call that streams reports, of which the last must have no failure.
func (d *daemon) await(way, path, body string, call func() (reports, error)) {
	last := new(pb.Report)
	if way == "rest" {
		lines := strings.Split(strings.TrimSpace(d.http(http.StatusOK, "POST "+path, body)), "\n")
		d.must(protojson.Unmarshal([]byte(strings.TrimSuffix(strings.TrimPrefix(lines[len(lines)-1], `{"result":`), "}")), last))
	} else {
		stream, err := call()
		for err == nil {
			err = stream.RecvMsg(last)
		}
		if !errors.Is(err, io.EOF) {
			d.Fatal(err)
		}
	}
	d.equal(last.Failures, []string{})
}
