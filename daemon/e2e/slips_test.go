package e2e

import (
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/reprise-data/reprise/daemon/internal/service"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

func TestAnEmptyListOfIDsReplaysNothingOverGRPC(t *testing.T) {
	p := newProject(t, pushedInto("source.id", toFiles)...)
	d := p.serve()
	d.push("s", `{"id": 1}`, `{"id": 2}`)
	d.http(200, "POST /v1/finish", `{"outputs": ["t"]}`)
	p.fails(failure(d.api.StartReplay(t.Context(), &pb.ReplayRequest{Source: "s", Ids: service.IDList([]string{})})), codes.InvalidArgument)
	job, err := d.api.StartReplay(t.Context(), &pb.ReplayRequest{Source: "s", Ids: service.IDList([]string{"2"})})
	p.must(err)
	p.reprise(0, "replays", "watch", job.Id)
	p.equal(len(p.lines("t")), 3)
}

func TestABackupReplacesOnlyABackup(t *testing.T) {
	p := newProject(t, pushed("s"))
	p.run(0)
	p.refuses(2, "backup main.hcl", "main.hcl exists and is not a backup")
	p.refuses(2, "backup .reprise", "is not a backup")
	p.refuses(2, "backup absent/b", "in absent: no such file")
	p.equal(p.read("main.hcl"), pushed("s"))
	p.write("b", "")
	p.reprise(0, "backup", "b")
	p.reprise(0, "backup", "b")

	elsewhere := projectIn(t)
	p.contains(elsewhere.reprise(0, "restore", p.path("b")).stderr, "`reprise rollback 1`")
	elsewhere.reprise(0, "rollback", "1")
	p.equal(strings.TrimSpace(elsewhere.read("main.hcl")), strings.TrimSpace(pushed("s")))
}
