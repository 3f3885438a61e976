package service

import (
	"context"
	"fmt"

	"github.com/reprise-data/reprise/daemon/internal/link"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// links returns the way to linked records. A link that is not deployed is indexed in
// memory, which is not done again for each key that a user types.
func (s *Service) links(ctx context.Context, reader *store.Reader, g *mapping.Graph, joins []mapping.Join) (mapping.Links, error) {
	cursors, err := reader.LinkCursors()
	sides, far := link.Sides(joins)
	behind := "" // all that the index in memory depends on
	for _, side := range sides {
		var state store.Source
		if err == nil && far[side.ID] {
			state, err = reader.Source(side.Source().Name)
		}
		if cursors[side.ID] < state.Head {
			behind += fmt.Sprintf("%q %d %d %d ", side.ID, cursors[side.ID], state.Head, state.Records)
		}
	}
	if err != nil || behind == "" {
		return reader.Matches, err
	}
	lookup, err := s.lookup.get(behind, func() (*link.Lookup, error) { return link.NewLookup(ctx, reader.Snapshot, g, joins) })
	return lookup.Through(reader), err
}

// inspect adds to a preview what only editors ask for.
func inspect(response *pb.PreviewResponse, found *mapping.Inspection) {
	response.Locals, response.Assertions = previewFields(found.Locals), previewFields(found.Assertions)
	for i, row := range found.Rows {
		out := &pb.PreviewRow{Position: int32(i + 1), LeftOut: row.LeftOut, Result: row.JSON, Fields: previewFields(row.Fields)}
		if row.Err != nil {
			out.Error = text(mapping.Cause(row.Err).Error())
		}
		response.Rows = append(response.Rows, out)
	}
}

func previewFields(fields []mapping.PreviewField) (out []*pb.PreviewField) {
	for _, f := range fields {
		field := &pb.PreviewField{Row: int32(f.Row), Path: f.Path, Value: f.JSON}
		if f.Err != nil {
			field.Error = text(mapping.Cause(f.Err).Error())
		}
		out = append(out, field)
	}
	return out
}
