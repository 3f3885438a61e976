package service

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/deliver"
	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/link"
	"github.com/reprise-data/reprise/daemon/internal/store"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// An errorList is the rejections of a source, or the errors that an output or a side
// of a link has for one.
type errorList struct{ name, source, output, owner string }

func errorLists(d *engine.Deployment, snapshot *store.Snapshot) (lists []errorList, _ error) {
	for _, source := range d.Graph.Pipeline.Sources {
		lists = append(lists, errorList{name: "1 " + source.Name, source: source.Name})
	}
	sides, _ := link.Sides(d.Graph.AllJoins())
	for _, side := range sides {
		lists = append(lists, errorList{name: "2 " + side.ID, source: side.Source().Name, owner: side.ID})
	}
	for _, o := range d.Graph.Outputs {
		table, err := snapshot.BoundTable(deliver.TableName(o))
		if err != nil {
			return nil, err
		}
		for _, feed := range o.Feeds {
			if table != nil {
				lists = append(lists, errorList{"3 " + o.Name + " " + feed.Source.Name, feed.Source.Name, o.Name, table.ID})
			}
		}
	}
	slices.SortFunc(lists, func(a, b errorList) int { return strings.Compare(a.name, b.name) })
	return lists, nil
}

// chosenErrorLists returns only the lists of a source and of an output, where those are given.
func chosenErrorLists(d *engine.Deployment, snapshot *store.Snapshot, source, output string) ([]errorList, error) {
	if _, err := d.Source(source); err != nil && source != "" {
		return nil, err
	}
	if _, err := engine.FindOutput(d.Graph, output); err != nil && output != "" {
		return nil, err
	}
	lists, err := errorLists(d, snapshot)
	return slices.DeleteFunc(lists, func(l errorList) bool {
		return source != "" && source != l.source || output != "" && output != l.output
	}), err
}

func (l errorList) visit(snapshot *store.Snapshot, from store.Mark, visit func(*pb.RecordError, store.Mark) error) error {
	if l.owner == "" {
		return snapshot.Rejections(l.source, from, func(r *store.Rejection, at store.Mark) error {
			return visit(&pb.RecordError{
				Source: l.source, Field: r.Field, Message: text(r.Message), Raw: text(string(r.Raw)), Place: place(r.Origin, r.Line), At: timestamp(r.At),
			}, at)
		})
	}
	return snapshot.Errors(l.owner, l.source, from, func(e *store.Error, at store.Mark) error {
		return visit(&pb.RecordError{
			Source: l.source, Output: l.output, Id: e.ID, Version: e.Version, Model: e.Model, Field: e.Field, Message: e.Message,
			Place: place(e.Origin, e.Line), At: timestamp(e.At),
		}, at)
	})
}

func place(origin string, line int64) string {
	switch {
	case line == 0:
		return text(origin)
	case origin == "":
		return fmt.Sprintf("line %d of a push", line)
	}
	return fmt.Sprintf("%s:%d", text(origin), line)
}

// ListErrors implements the API.
func (s *Service) ListErrors(ctx context.Context, r *pb.ListErrorsRequest) (*pb.ListErrorsResponse, error) {
	return viewOrEmpty(ctx, s, func(d *engine.Deployment, snapshot *store.Snapshot) (*pb.ListErrorsResponse, error) {
		token, err := decodeToken(r)
		if err != nil {
			return nil, err
		}
		lists, err := chosenErrorLists(d, snapshot, r.Source, r.Output)
		first, mark, _ := bytes.Cut(token, []byte{0})
		response, page := new(pb.ListErrorsResponse), newPage(r)
		for _, list := range lists {
			if err != nil || response.NextPageToken != "" || list.name < string(first) {
				continue
			}
			if list.name != string(first) {
				mark = nil
			}
			err = list.visit(snapshot, mark, func(e *pb.RecordError, at store.Mark) error {
				if !page.take(len(e.Raw) + len(e.Message)) {
					response.NextPageToken = encodeToken(append([]byte(list.name+"\x00"), at...))
					return store.ErrStop
				}
				response.Errors = append(response.Errors, e)
				return nil
			})
		}
		return response, err
	})
}

// DiscardRejected implements the API.
func (s *Service) DiscardRejected(ctx context.Context, r *pb.SourceRequest) (*pb.DiscardRejectedResponse, error) {
	d, err := s.engine.Deployment(ctx)
	if err == nil {
		_, err = d.Source(r.Source)
	}
	if err != nil {
		return nil, err
	}
	discarded, err := d.Store.DiscardRejections(r.Source)
	return &pb.DiscardRejectedResponse{Discarded: discarded}, err
}

// quotedValue finds the values in a message: text in quotes (which may be cut short),
// lists and objects, and numbers, dates and times.
var quotedValue = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?|[\[{].*[\]}…]|-?\b\d(?:[\d.,:+TZeE-]*[\dZ])?`)

// GroupErrors implements the API.
func (s *Service) GroupErrors(ctx context.Context, r *pb.GroupErrorsRequest) (*pb.GroupErrorsResponse, error) {
	return viewOrEmpty(ctx, s, func(d *engine.Deployment, snapshot *store.Snapshot) (*pb.GroupErrorsResponse, error) {
		lists, err := chosenErrorLists(d, snapshot, r.Source, r.Output)
		g := grouper{new(pb.GroupErrorsResponse), map[cause]*pb.ErrorGroup{}}
		for i := 0; i < len(lists) && err == nil; i++ {
			err = lists[i].visit(snapshot, nil, func(e *pb.RecordError, _ store.Mark) error {
				g.add(e)
				return ctx.Err()
			})
		}
		slices.SortStableFunc(g.Groups, func(a, b *pb.ErrorGroup) int { return cmp.Compare(b.Count, a.Count) })
		return g.GroupErrorsResponse, err
	})
}

type cause struct{ source, output, model, field, message string }

type grouper struct {
	*pb.GroupErrorsResponse
	byCause map[cause]*pb.ErrorGroup
}

func (g grouper) add(e *pb.RecordError) {
	const mostGroups, mostExamples, rawBytes = 1000, 5, 2 << 10
	key := cause{e.Source, e.Output, e.Model, e.Field, quotedValue.ReplaceAllLiteralString(e.Message, "…")}
	group := g.byCause[key]
	switch {
	case group == nil && len(g.Groups) == mostGroups:
		g.Ungrouped++
		return
	case group == nil:
		group = &pb.ErrorGroup{Source: e.Source, Output: e.Output, Model: e.Model, Field: e.Field, Cause: e.Message}
		g.byCause[key], g.Groups = group, append(g.Groups, group)
	case group.Cause != e.Message:
		group.Cause = key.message
	}
	if group.Count++; e.At.AsTime().After(group.LastAt.AsTime()) {
		group.LastAt = e.At
	}
	if len(group.Examples) < mostExamples {
		if len(e.Raw) > rawBytes {
			e.Raw = strings.ToValidUTF8(e.Raw[:rawBytes], "") + "…"
		}
		group.Examples = append(group.Examples, e)
	}
}
