package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

func numbered(from, to int) (records []string) {
	dice := rand.New(rand.NewPCG(uint64(from), 0))
	for id := from; id < to; id++ {
		records = append(records, fmt.Sprintf(`{"id": %d, "v": "%x"}`, id, dice.Uint64()))
	}
	return records
}

func (p *project) exists(name string) bool {
	_, err := os.Stat(p.path(name))
	return err == nil
}

func TestAfterARestoreTheTablesConvergeAndHistoryStays(t *testing.T) {
	p := newProject(t, source("s"), warehouse, output("t", "source.s", "v = string"), output("h", "source.s", "v = string", history))
	p.drop("s", `{"id": 1, "v": "a"}`)
	p.run(0)
	p.reprise(0, "backup", "store.bak")
	p.drop("s", `{"id": 1, "v": "lost with the store and its file"}`)
	p.run(0)
	p.refuses(1, "restore store.bak", "only into an empty folder")
	p.remove(".reprise")
	p.remove("in/s-00002.jsonl")
	p.reprise(0, "restore", "store.bak")
	p.drop("s", `{"id": 1, "v": "b"}`)
	p.collected(p.run(0).Sources["s"], 1, 0, 0)
	p.replay(0, "s", "--all-versions")
	p.rows("SELECT v FROM t", "b")
	p.rows("SELECT _version, v FROM h", "1|a", "2|lost with the store and its file", "2|b")
	p.contains(p.reprise(0, "verify").stdout, "2 versions", "Nothing is damaged")
}

func TestADamagedBackupIsRefusedAndLeavesNothing(t *testing.T) {
	p := newProject(t, source("s"))
	p.drop("s", numbered(0, 5000)...)
	p.run(0)
	p.reprise(0, "backup", "good")
	good := p.read("good")
	bad := []string{"", "something else\n", good[:len(good)-1], good[:len(good)/2], good + "x", strings.Replace(good, "backup 1", "backup 2", 1)}
	for _, at := range []int{18, 30, len(good) / 2, len(good) - 3} {
		bad = append(bad, good[:at]+string([]byte{good[at] ^ 1})+good[at+1:])
	}
	for _, backup := range bad {
		p.write("bad", backup)
		p.refuses(1, "restore bad --data restored", "backup")
		p.equal(p.exists("restored"), false)
	}
	p.reprise(0, "restore", "good", "--data", "restored")
	p.contains(p.reprise(0, "verify", "--data", "restored").stdout, "5,000 versions")
}

func TestABackupOfABusyDaemonIsOneSnapshot(t *testing.T) {
	p := newProject(t, `source "s" { identity = ["source.id"] }`)
	d := p.serve()
	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		for round := 0; ; round++ {
			_, err := d.api.Push(t.Context(), &pb.PushRequest{Source: "s", Records: []byte(strings.Join(numbered(round*50, round*50+100), "\n"))})
			select {
			case <-stop:
			default:
				if err == nil {
					continue
				}
			}
			stopped <- err
			return
		}
	}()
	for i := range 3 {
		p.reprise(0, "backup", "store.bak")
		p.reprise(0, "compact")
		p.reprise(0, "restore", "store.bak", "--data", fmt.Sprint("restored", i))
		p.reprise(0, "verify", "--data", fmt.Sprint("restored", i))
	}
	close(stop)
	p.must(<-stopped)
	p.reprise(0, "verify")
}

func TestGitLeavesOutTheStore(t *testing.T) {
	p := newProject(t, source("s"))
	p.drop("s", `{"id": 1}`)
	p.run(0)
	p.reprise(0, "backup", "store.bak")
	p.reprise(0, "restore", "store.bak", "--data", "restored")
	p.must(exec.Command("git", "init", "--quiet", p.dir).Run())
	status, err := exec.Command("git", "-C", p.dir, "status", "--porcelain").Output()
	p.must(err)
	p.equal(string(status), "?? in/\n?? main.hcl\n?? store.bak\n")
}

func TestVerifyNamesDamageAndTheRestStaysReadable(t *testing.T) {
	p := newProject(t, source("s"), files, output("t", "source.s", "v = string", toFiles))
	p.drop("s", numbered(0, 6000)...)
	p.run(0)
	logs, _ := filepath.Glob(p.path(".reprise/db.1/*.vlog"))
	log, err := os.ReadFile(logs[0])
	p.must(err)
	_, second, _ := bytes.Cut(log, binary.BigEndian.AppendUint64([]byte("bs\x00"), 4096)) // the block's key
	second[1000] ^= 1
	p.must(os.WriteFile(logs[0], log, 0o600))

	p.contains(p.reprise(1, "verify").stdout, "source s: the versions at positions 2049 to 4096 cannot be read")
	p.refuses(1, "history s 3000", "damaged", "reprise verify")
	p.refuses(1, "replay s", "damaged")
	p.refuses(1, "backup store.bak", "damaged")
	p.equal(p.exists("store.bak"), false)
	p.contains(p.reprise(0, "history", "s", "5000").stdout, `"id":5000`)
	p.delivered(p.replay(0, "s", "--ids", "1,5000").Outputs["t"], 2, 0, 0, 2)

	tables, _ := filepath.Glob(p.path(".reprise/db.1/*.sst"))
	for _, table := range tables {
		content, err := os.ReadFile(table)
		if p.must(err); len(content) > 100_000 {
			copy(content[len(content)/2:], "damage")
			p.must(os.WriteFile(table, content, 0o600))
		}
	}
	p.contains(p.reprise(1, "verify").stdout, "a file of the index does not match its checksum")
}

func TestRetentionKeepsTheLatestAndTheUndelivered(t *testing.T) {
	config := func(retention string, more ...string) []string {
		return append(more, source("s", `version_by = "source.at"`, "retention { "+retention+" }"), warehouse, output("h", "source.s", "n = integer", history))
	}
	p := newProject(t, config("max_versions = 2")...)
	p.drop("s", `{"id": 1, "at": 9, "n": 1}`, `{"id": 1, "at": 1, "n": "errored"}`, `{"id": 1, "at": 2, "n": 3, "v": "`+goneSecret+`"}`, `{"id": 1, "at": 3, "n": 4}`,
		`{"id": 1, "at": 4, "n": 5}`, `{"id": 2, "n": 1}`)
	versions := func() (numbers []int64) {
		for _, v := range ask[pb.HistoryResponse](p, 0, "history", "s", "1").Versions {
			numbers = append(numbers, v.Version)
		}
		return numbers
	}
	p.reprise(0, "deploy")
	p.reprise(0, "source", "run", "s")
	p.equal(ask[pb.CareReport](p, 0, "compact").Expired, 0)
	p.run(3)
	p.equal(ask[pb.CareReport](p, 0, "compact").Expired, 1)
	p.equal(versions(), []int{1, 2, 4, 5})
	p.equal(p.holds(".reprise", goneSecret), false)

	p.config(config(`max_age = "1ms"`)...)
	d := p.serve() // which does the same by itself
	p.eventually(func() error {
		if left := versions(); len(left) != 2 {
			return fmt.Errorf("versions %v are left", left)
		}
		return nil
	})
	p.equal(d.stop(syscall.SIGTERM), 0)
	p.reprise(0, "source", "checkpoint", "s", "--reset")
	p.collected(p.run(0).Sources["s"], 0, 6, 0)
	p.delivered(p.replay(3, "s", "--all-versions").Outputs["h"], 2, 1, 0, 2)
	p.rows("SELECT count(*) FROM h", "5")
	p.reprise(0, "verify")
}

func TestCompactMergesSmallBlocksAndChangesNoVersion(t *testing.T) {
	p := newProject(t, `source "s" { identity = ["source.id"] }`, files, output("t", "source.s", "v = string", toFiles))
	d := p.serve()
	for i, record := range numbered(0, 400) {
		d.http(200, "POST /v1/sources/s/records", strings.Replace(record, fmt.Sprint(i), fmt.Sprint(i%100), 1))
	}
	p.equal(d.stop(syscall.SIGTERM), 0)
	before := p.reprise(0, "history", "s", "7", "--json").stdout
	compacted := ask[pb.CareReport](p, 0, "compact")
	if blocks := ask[pb.CareReport](p, 0, "verify").Blocks; blocks != 1 || compacted.BytesAfter >= compacted.BytesBefore {
		t.Errorf("%d blocks are left after %v", blocks, compacted)
	}
	p.equal(p.reprise(0, "history", "s", "7", "--json").stdout, before)
	third := ask[pb.HistoryResponse](p, 0, "history", "s", "7").Versions[2].CollectedAt.AsTime().Format(time.RFC3339Nano)
	p.delivered(p.replay(0, "s", "--all-versions", "--after", third).Outputs["t"], 193, 0, 0, 193)
}

func TestAKeyFileEncryptsTheStoreAndItsBackups(t *testing.T) {
	p := newProject(t, source("s"))
	p.write("key", strings.Repeat("k", 32)+"\n")
	p.write("other", strings.Repeat("o", 32))
	p.write("short", "k")
	p.must(os.Mkdir(p.path(".reprise"), 0o755))
	p.drop("s", append(numbered(0, 2000), `{"id": "`+goneID+`", "v": "`+goneSecret+`"}`)...)
	p.run(0)
	info, err := os.Stat(p.path(".reprise"))
	p.must(err)
	p.equal(info.Mode().Perm(), os.FileMode(0o700))
	p.refuses(1, "status --key-file key", "not encrypted with this key", "--new-key-file")
	p.refuses(1, "compact --new-key-file short", "fewer than 32 bytes")

	p.reprise(0, "compact", "--new-key-file", "key")
	p.refuses(1, "status", "it is encrypted", "--key-file")
	p.refuses(1, "status --key-file other", "not encrypted with this key")
	p.env = []string{"REPRISE_KEY_FILE=key"}
	p.drop("s", `{"id": "`+goneID+`", "v": "`+goneSecret+`2"}`)
	p.run(0)
	p.must(os.Mkdir(p.path("backups"), 0o755))
	p.reprise(0, "backup", "backups/store.bak")
	p.equal([]bool{p.holds(".reprise", goneSecret), p.holds(".reprise", goneID), p.holds("backups", goneSecret), p.holds("backups", goneID)}, make([]bool, 4))

	p.refuses(1, "restore backups/store.bak --data restored --key-file=", "is encrypted")
	p.refuses(1, "restore backups/store.bak --data restored --key-file other", "another key")
	p.reprise(0, "restore", "backups/store.bak", "--data", "restored")
	p.contains(p.reprise(0, "history", "s", goneID, "--data", "restored").stdout, goneSecret+"2")
	p.equal(p.holds("restored", goneSecret), false)
}

// The daemon runs in a mount namespace of its own, with its store on a real file system of 96 MiB.
func TestAFullDiskStopsCollectionAndNotDelivery(t *testing.T) {
	p := newProject(t, `source "s" { identity = ["source.id"] }`, warehouse, output("t", "source.s", "id = integer"))
	self, err := os.Executable()
	p.must(err)
	p.write("small", `#!/bin/sh
exec unshare --map-root-user --mount sh -c 'mkdir -p disk .reprise && mount -t tmpfs -o size=96m none disk && exec "$0" "$@" --data disk/store --disk-reserve 32MiB' "`+self+`" "$@"`)
	p.must(os.Chmod(p.path("small"), 0o755))
	p.binary = p.path("small")
	p.must(os.Mkdir(p.path(".reprise"), 0o700))
	p.write(".reprise/admin.token", "")
	d := p.serve()
	disk := fmt.Sprintf("/proc/%d/cwd/disk/", d.process.Process.Pid)
	token, err := os.ReadFile(disk + "store/admin.token")
	p.must(err)
	d = d.with(string(bytes.TrimSpace(token)))
	p.must(os.WriteFile(disk+"ballast", make([]byte, 40<<20), 0o600))

	dice, noise, taken := rand.NewChaCha8([32]byte{}), make([]byte, 1<<20), 0
	push := func() (int, string) {
		_, _ = dice.Read(noise)
		status, reply, err := d.send("POST", "/v1/sources/s/records", strings.NewReader(fmt.Sprintf(`{"id": %d, "noise": "%x"}`, taken, noise)))
		p.must(err)
		return status, reply
	}
	status, reply := push()
	for ; status == 200 && taken < 100; status, reply = push() {
		taken++
	}
	p.equal(status, 429)
	p.contains(reply, "nearly full", "32 MiB is kept in reserve")
	p.contains(d.http(200, "GET /v1/status", ""), "nearly full")
	p.rowsBecome("SELECT count(*) FROM t", fmt.Sprint(taken))

	p.must(os.Remove(disk + "ballast"))
	status, _ = push()
	p.equal(status, 200)
	p.rowsBecome("SELECT count(*) FROM t", fmt.Sprint(taken+1))
	p.equal(d.stop(syscall.SIGTERM), 0)
}

// The store and the backup in testdata/format1 were written by the first release of that
// format, from the pipeline beside them. They must never be made anew.
func TestFormat1StillOpens(t *testing.T) {
	for name, prepare := range map[string]func(*project){
		"store":  func(p *project) { p.must(exec.Command("tar", "-xzf", p.path("store.tar.gz"), "-C", p.dir).Run()) },
		"backup": func(p *project) { p.reprise(0, "restore", "store.bak") },
		"encrypted backup": func(p *project) {
			p.env = []string{"REPRISE_KEY_FILE=not-a-secret.txt"}
			p.reprise(0, "restore", "encrypted.bak")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.must(os.CopyFS(p.dir, os.DirFS("testdata/format1")))
			prepare(p)
			p.reprise(0, "verify")
			p.equal(p.reprise(0, "history", "orders", "1").stdout, p.read("history.txt"))
			p.equal(len(p.errors()), 2)
			// What is known, forgotten or expired stays out, and a change reaches the records that it is linked to.
			p.drop("orders", strings.Split(strings.TrimSpace(p.read("orders.jsonl")), "\n")...)
			p.drop("costs", `{"id": "a", "cents": 7}`)
			report := p.run(3)
			p.equal([]int64{report.Sources["orders"].Stored, report.Sources["costs"].Stored}, []int64{0, 1})
			p.replay(3, "orders", "--all-versions")
			p.rows("SELECT scid, _version, total, cents, email FROM orders WHERE scid IN ('orders-1', 'orders-2', 'orders-3', 'orders-4')",
				"orders-1|3|4.30|7|***", "orders-4|1|5.10|7|***")
			p.rows("SELECT count(*) FROM orders", "1497")
		})
	}
}
