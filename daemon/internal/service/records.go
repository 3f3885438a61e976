package service

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/daemon/internal/value"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// History implements the API.
func (s *Service) History(ctx context.Context, r *pb.HistoryRequest) (*pb.HistoryResponse, error) {
	return view(ctx, s, func(d *engine.Deployment, snapshot *store.Snapshot) (*pb.HistoryResponse, error) {
		id, head, err := engine.FindRecord(snapshot, r.Source, r.Id)
		if err == nil && head.Versions == 0 { // a source that was removed still has its history
			if _, err = d.Source(r.Source); err == nil {
				err = noRecord(r.Source, id)
			}
		}
		if err != nil {
			return nil, err
		}
		from := head.Newest
		if r.PageToken != "" {
			if from, err = strconv.ParseUint(r.PageToken, 10, 64); err != nil || from > head.Newest {
				return nil, errPageToken
			}
		}
		response, page, reader := new(pb.HistoryResponse), newPage(r), snapshot.Reader()
		defer reader.Close()
		return response, reader.History(r.Source, from, func(v store.Version) error {
			record, err := value.AppendJSON(nil, v.Record)
			if v.ID != id {
				return errPageToken
			}
			if !page.take(len(record)) {
				response.NextPageToken = strconv.FormatUint(v.Seq, 10)
				return store.ErrStop
			}
			response.Versions = append(response.Versions, versionOf(v, record, v.Seq == head.Latest))
			return err
		})
	})
}

func versionOf(v store.Version, record []byte, latest bool) *pb.RecordVersion {
	return &pb.RecordVersion{
		Version: v.Number, CollectedAt: timestamp(time.UnixMicro(v.CollectedAt)), Latest: latest, Deleted: v.Deleted,
		Record: string(record), Place: place(v.Origin, v.Line),
	}
}

func noRecord(source, id string) error {
	return engine.NotFound(fmt.Sprintf("%s has no record with the ID %q; give its unique ID, or the scid of one of its rows", source, id))
}

// ListRecords implements the API.
func (s *Service) ListRecords(ctx context.Context, r *pb.ListRecordsRequest) (*pb.ListRecordsResponse, error) {
	return view(ctx, s, func(d *engine.Deployment, snapshot *store.Snapshot) (*pb.ListRecordsResponse, error) {
		if _, err := d.Source(r.Source); err != nil {
			return nil, err
		}
		token, err := decodeToken(r)
		if err != nil {
			return nil, err
		}
		response, page, reader := new(pb.ListRecordsResponse), newPage(r), snapshot.Reader()
		defer reader.Close()
		visit := func(v store.Version) error {
			record, err := value.AppendJSON(nil, v.Record)
			if !page.take(len(record)) {
				if response.NextPageToken = encodeToken(strconv.AppendUint(nil, v.Seq, 10)); r.IdPrefix != "" {
					response.NextPageToken = encodeToken([]byte(v.ID))
				}
				return store.ErrStop
			}
			response.Records = append(response.Records, &pb.Record{Id: text(v.ID), Latest: versionOf(v, record, true)})
			return err
		}
		if r.IdPrefix != "" {
			if len(token) > 0 && !strings.HasPrefix(string(token), r.IdPrefix) {
				return nil, errPageToken
			}
			return response, reader.WithPrefix(r.Source, r.IdPrefix, string(token), visit)
		}
		from, err := strconv.ParseUint(cmp.Or(string(token), "0"), 10, 64)
		if err != nil {
			return nil, errPageToken
		}
		return response, reader.Newest(r.Source, from, visit)
	})
}
