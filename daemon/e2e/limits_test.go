package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// capped has the kernel stop reprise, and each of its plugins, at 1.5 GiB of memory or
// a minute of CPU time.
func (p *project) capped() *project {
	self, err := os.Executable()
	p.must(err)
	p.write("capped", fmt.Sprintf("#!/bin/sh\nexec prlimit --data=%d --cpu=60 %q \"$@\"\n", 1536<<20, self))
	p.must(os.Chmod(p.path("capped"), 0o755))
	if !raceDetector { // which needs many times the memory
		p.binary = p.path("capped")
	}
	return p
}

// pastLimits are records that each pass one limit, by what the refusal says.
var pastLimits = map[string]string{
	"16 MiB":      `{"id": 2, "v": "` + strings.Repeat("x", 16<<20) + `"}`,
	"256 levels":  `{"id": 3, "v": ` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + `}`,
	"is 1,024":    `{"id": "` + strings.Repeat("9", 70_000) + `"}`,
	"1,024 bytes": `{"id": 4, "at": "` + strings.Repeat("z", 2000) + `"}`,
}

func (p *project) rejectedPastLimits(source string) {
	p.Helper()
	var messages string
	for _, e := range ask[pb.ListErrorsResponse](p, 0, "errors", "--source", source).Errors {
		messages += e.Message
	}
	p.contains(messages, slices.Collect(maps.Keys(pastLimits))...)
}

func TestRecordsPastALimitAreRefusedAloneAtEveryEntrance(t *testing.T) {
	const rules = `identity = ["source.id"]` + "\n" + `version_by = "source.at"`
	p := newProject(t, source("file", rules), block("source", "rest", rules), block("source", "grpc", rules), model("m", "source.rest", field("id", "source.id"))).capped()
	records := append(slices.Collect(maps.Values(pastLimits)), `{"id": 1}`)
	p.drop("file", records...)
	p.collected(p.run(3).Sources["file"], 1, 0, 4)
	d := p.serve()
	p.contains(d.http(200, "POST /v1/sources/rest/records", "["+strings.Join(records, ",")+"]"), `"stored"`)
	counts, err := d.api.Push(t.Context(), &pb.PushRequest{Source: "grpc", Records: []byte(strings.Join(records, "\n"))})
	p.must(err)
	p.collected(counts, 1, 0, 4)
	for _, source := range []string{"file", "rest", "grpc"} {
		p.rejectedPastLimits(source)
		p.equal(p.status().Sources[source].Records, 1)
	}
	for _, limit := range []string{"16 MiB", "256 levels"} {
		_, errEval := d.api.Eval(t.Context(), &pb.EvalRequest{Expression: "1", Record: pastLimits[limit]})
		_, errPreview := d.api.Preview(t.Context(), &pb.PreviewRequest{Name: "m", Record: pastLimits[limit]})
		p.contains(fmt.Sprint(errEval), limit)
		p.contains(fmt.Sprint(errPreview), limit)
	}

	tooLarge := bytes.Repeat([]byte(" "), 64<<20+1)
	_, err = d.api.Push(t.Context(), &pb.PushRequest{Source: "grpc", Records: tooLarge})
	p.contains(fmt.Sprint(err), "ResourceExhausted", fmt.Sprint(64<<20))
	p.contains(d.http(413, "POST /v1/sources/rest/records", gzipped(string(tooLarge)), "Content-Encoding", "gzip"), "64 MiB")
}

func TestRecordsWithTheLongestIDsAreStoredOverSeveralTransactions(t *testing.T) {
	p := newProject(t, source("s", `identity = ["source.id"]`+"\n"+`version_by = "source.at"`))
	for round := range 2 {
		var records []string
		for i := range 3000 {
			records = append(records, fmt.Sprintf(`{"id": "x%01023d", "at": "x%01023d"}`, i, round), fmt.Sprintf(`{"bad": %d, %02800d}`, i, round))
		}
		p.drop("s", records...)
		p.collected(p.run(3).Sources["s"], 3000, 0, 3000)
	}
	p.contains(p.reprise(0, "verify").stdout, "6,000 versions")
}

func TestACompressedFileCannotExhaustMemory(t *testing.T) {
	p := newProject(t, block("source", "s", `plugin = "file"`, `identity = ["source.id"]`, `config { path = "in/*.gz" }`)).capped()
	// Members of a gzip file follow one another, which makes one line of 2 GiB cheaply.
	filling := strings.Repeat(gzipped(strings.Repeat("x", 16<<20)), 128)
	p.write("in/a.jsonl.gz", gzipped("{\"id\": 1}\n{\"id\": 2, \"v\": \"")+filling+gzipped("\"}\n{\"id\": 3}\n"))
	p.collected(p.run(3).Sources["s"], 2, 0, 1)
	p.contains(p.errors()[0].Message, "16 MiB")
}

func TestRunawayExpressionsErrorTheirRecordAlone(t *testing.T) {
	var blocks []string
	runaways := []string{
		"LPAD('', LEN(source.list[1]) * COUNT(source.list) ^ 3, 'x')",
		"REDUCE(LAMBDA(CONCAT(text, text), text, n), source.list, 'x')",
		"COUNT(MAP(COUNT(MAP(COUNT(MAP(each, source.list)) + each, source.list)) + each, source.list))",
		"TO_JSON(REDUCE(LAMBDA([list, list], list, n), source.list, 1))",
		"10 ^ (COUNT(source.list) ^ 2)",
	}
	for i, runaway := range runaways {
		blocks = append(blocks, output(fmt.Sprint("t", i), "source.s", "v = json", toFiles, field("v", runaway)))
	}
	p := newProject(t, append(blocks, source("s"), source("far"), files, link("l", "s", `"source.list"`, "far", `"source.id"`),
		model("m", "source.s", joined("far", "source.far", "l"), field("v", "far.id")), output("linked", "model.m", "v = integer", toFiles))...).capped()
	var list []string
	for i := range 10_001 {
		list = append(list, fmt.Sprint(i))
	}
	p.drop("s", `{"id": 1, "list": [1]}`, `{"id": 2, "list": [`+strings.Join(list, ",")+`]}`)
	p.drop("far", `{"id": 1}`)
	for _, counts := range p.run(3).Outputs {
		p.delivered(counts, 1, 1, 0, 1)
	}
	p.contains(p.reprise(0, "errors").stdout, "256 MiB", "38 digits", "the limit is 10000")
	p.contains(p.reprise(2, "eval", strings.Repeat("(", 300)+"1"+strings.Repeat(")", 300)).stderr, "256 levels")
	p.contains(p.reprise(2, "eval", strings.Repeat("1+", 33<<10)+"1").stderr, "64 KiB")
}
