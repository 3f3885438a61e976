package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reprise-data/reprise/daemon/internal/deliver"
	"github.com/reprise-data/reprise/daemon/internal/value"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// holds reports whether any file of a folder has a text: as it is, in base64, or inside
// a compressed page.
func (p *project) holds(folder, text string) (found bool) {
	p.Helper()
	forms := [][]byte{[]byte(text)}
	for shift := range 3 {
		encoded := base64.StdEncoding.EncodeToString([]byte(text[shift:]))
		forms = append(forms, []byte(encoded[:len(encoded)-4]))
	}
	search := func(content []byte) {
		for _, form := range forms {
			found = found || bytes.Contains(content, form)
		}
	}
	p.must(filepath.WalkDir(p.path(folder), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		// The logs of a store that is open are far longer than what is in them.
		info, _ := file.Stat()
		content, err := io.ReadAll(io.LimitReader(file, 1<<20+512*info.Sys().(*syscall.Stat_t).Blocks))
		search(content)
		for ; len(content) > 12; content = content[1:] {
			// A page starts with its size, and that of its one part is 4 less.
			if binary.LittleEndian.Uint32(content) == binary.LittleEndian.Uint32(content[8:])+4 {
				page, _, _ := value.ReadPage(content, new(value.Arena))
				search(page)
			}
		}
		return err
	}))
	return found
}

func TestTheSearchOfAStoreSeesThroughItsCompression(t *testing.T) {
	p, text := newProject(t, source("s")), strings.Repeat("again and ", 100)
	p.drop("s", fmt.Sprintf(`{"id": 1, "v": %q}`, text))
	p.run(0)
	p.equal(p.holds(".reprise", text), true)
}

const (
	goneID     = "customer-to-be-forgotten"
	goneSecret = "c0ffee-that-only-they-ordered"
)

// customers are joined by orders, and go into a table of each mode.
func customers(t *testing.T) *project {
	const order = "id = integer; now = string; then = string"
	p := newProject(t, source("people", `version_by = "source.at"`), source("orders"), warehouse, files,
		link("l", "orders", `"source.buyer"`, "people", `"source.number"`),
		model("order", "source.orders", joined("linked", "source.people", "l"), joined("looked_up", "source.people", "l", `type = "lookup"`),
			field("id", "source.id"), field("now", "linked.v"), field("then", "looked_up.v")),
		model("lookup", "source.orders", joined("person", "source.people", "l", `type = "lookup"`), field("v", "person.v")),
		output("m", "source.people", "v = string"), output("h", "source.people", "v = string", history), output("f", "source.people", "v = string", toFiles),
		output("failing", "source.people", "v = integer"),
		output("orders", "model.order", order), output("order_history", "model.order", order, history), output("lookups", "model.lookup", "v = string"))
	person := func(id string, number int, v string, at any) string {
		return fmt.Sprintf(`{"id": %q, "number": %d, "v": %q, "at": %v}`, id, number, v, at)
	}
	p.drop("people", person(goneID, 1, goneSecret+"1", 1), person("stays", 2, "5", 1), person(goneID, 1, goneSecret+"2", 2), person(goneID, 1, goneSecret, "[]"))
	p.drop("orders", `{"id": 1, "buyer": 1}`, `{"id": 2, "buyer": 1}`, `{"id": 2, "buyer": 2}`)
	p.run(3)
	p.replay(3, "people", "--ids", goneID, "--output", "failing")
	p.equal([]bool{p.holds(".reprise", goneSecret), p.holds(".reprise", goneID)}, []bool{true, true})
	return p
}

func (p *project) hasForgotten() {
	p.Helper()
	p.equal([]bool{p.holds(".reprise", goneSecret), p.holds(".reprise", goneID), p.holds(".reprise", "stays")}, []bool{false, false, true})
	p.rowsBecome("SELECT scid FROM m UNION ALL SELECT scid FROM h", "people-stays", "people-stays")
	p.rowsBecome("SELECT id, now, \"then\" FROM orders", "1|NULL|NULL", "2|5|5")
	p.rowsBecome("SELECT id, now, \"then\" FROM order_history", "1|NULL|NULL", "2|NULL|NULL", "2|5|5")
	p.rowsBecome("SELECT v FROM lookups", "NULL", "5")
	p.equal(len(p.errors()), 0)
	p.equal([]int64{p.status().Sources["people"].Records, p.status().Sources["people"].Versions}, []int64{1, 1})
	p.reprise(0, "verify")
}

func TestForgetErasesARecordEverywhereAndKeepsItOut(t *testing.T) {
	p := customers(t)
	p.refuses(2, "forget people --ids stays,nobody", `"nobody"`, "nothing was forgotten")
	p.refuses(2, "forget people", "name the records")
	p.contains(p.reprise(0, "forget", "people", "--ids", "people-"+goneID).stdout, "1 record", "append output f", "backups")
	p.hasForgotten()

	p.reprise(0, "source", "checkpoint", "people", "--reset")
	p.collected(p.run(0).Sources["people"], 0, 4, 0)
	p.replay(0, "people", "--all-versions")
	p.reprise(0, "forget", "people", "--ids", goneID)
	p.hasForgotten()
	p.refuses(2, "history people "+goneID, "no record")
	p.contains(p.reprise(0, "preview", "m").stdout, "stays")
}

func TestForgetSurvivesACrash(t *testing.T) {
	// The last table to be opened is the history table, after the versions are erased.
	for _, at := range []string{string(deliver.Intended) + ":1", string(deliver.Committed) + ":3", string(deliver.Opened) + ":8"} {
		t.Run(at, func(t *testing.T) {
			p := customers(t)
			p.env = []string{crashAt + "=" + at}
			p.reprise(killed, "forget", "people", "--ids", goneID)
			p.env = nil
			p.run(0)
			p.hasForgotten()
		})
	}
}

func TestForgetUnderTheDaemon(t *testing.T) {
	p := customers(t)
	d := p.serve()
	p.reprise(0, "forget", "people", "--ids", goneID)
	p.hasForgotten()
	p.drop("people", `{"id": "new", "v": "6"}`)
	p.run(0)
	p.rowsBecome("SELECT v FROM h", "5", "6")
	p.equal(d.stop(syscall.SIGTERM), 0)
}

func TestRedactedFieldsAreNeverStored(t *testing.T) {
	redactions := []string{`identity = ["source.email"]`, `redact "email" { action = "hash" }`, `redact "cards.number" { action = "mask" }`, `redact "home.street" { action = "drop" }`}
	p := newProject(t, source("s", redactions...), warehouse, output("t", "source.s", "cards = json; home = json"))
	const email = "someone-in-particular@example.com"
	p.drop("s", `{"email": "`+email+`", "cards": [{"number": "`+goneSecret+`", "kind": "a"}, {"number": null}], "home": {"Street": "`+goneSecret+`", "city": "c"}}`,
		`{"EMAIL": "other@example.com", "home.street": "`+goneSecret+`"}{"email": "`+email+`", "n": 2}`,
		`{"no_email": true, "cards": {"number": "`+goneSecret+`"}}`, `{"email": "`+email+`", "cut`, `["`+email+`"]`)
	p.collected(p.run(3).Sources["s"], 3, 0, 3)
	p.rows("SELECT count(*), max(_version) FROM t WHERE regexp_full_match(scid, 's-[0-9a-f]{64}')", "2|2")
	rows, err := p.query("SELECT scid FROM t WHERE _version = 2")
	p.must(err)
	first := ask[pb.HistoryResponse](p, 0, "history", "s", rows[0]).Versions[0].Record
	p.equal(first, `{"email":"`+strings.TrimPrefix(rows[0], "s-")+`","cards":[{"number":"***","kind":"a"},{"number":null}],"home":{"city":"c"}}`)
	p.equal([]string{p.errors()[0].Raw, p.errors()[1].Raw, p.errors()[2].Raw}, []string{`{"no_email":true,"cards":{"number":"***"}}`, "", ""})
	p.equal([]bool{p.holds(".reprise", email), p.holds(".reprise", goneSecret)}, []bool{false, false})

	p.config(source("s", `identity = ["source.email"]`, `redact "email" { action = "mask" }`, `redact "source.name" { action = "drop" }`))
	p.refuses(2, "validate", "Identity redacted", "Bad path")
}
