package store

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"time"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
)

// partBytes is above the 5 MiB that every part but the last must have. With the
// 10,000 parts that an upload may have, it makes a file of 78 GiB.
const partBytes = 8 << 20

// upload is a draft in a bucket: a multipart upload, however small the file.
// Completing one is the only step of these services that both makes an object
// appear and cannot be repeated, as a rename is on a disk.
type upload struct {
	ctx    context.Context
	bucket *bucket
	ticket Ticket
	part   []byte
}

func (b *bucket) Draft(ctx context.Context, _, name string) (Draft, error) {
	var started struct {
		XMLName struct{} `xml:"InitiateMultipartUploadResult"`
		ID      string   `xml:"UploadId"`
	}
	if _, err := b.call(ctx, request{method: http.MethodPost, key: name, query: "uploads"}, &started); err != nil {
		return nil, err
	}
	return &upload{ctx: ctx, bucket: b, ticket: Ticket{Name: name, ID: started.ID}}, nil
}

func (u *upload) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(u.part) == partBytes {
			if err := u.send(); err != nil {
				return 0, err
			}
		}
		n := min(len(rest), partBytes-len(u.part))
		u.part, rest = append(u.part, rest[:n]...), rest[n:]
	}
	return len(p), nil
}

func (u *upload) send() error {
	query := fmt.Sprintf("partNumber=%d&%s", len(u.ticket.Parts)+1, uploadID(u.ticket))
	header, err := u.bucket.call(u.ctx, request{method: http.MethodPut, key: u.ticket.Name, query: query, body: u.part}, nil)
	if err == nil {
		u.ticket.Parts, u.part = append(u.ticket.Parts, header.Get("ETag")), u.part[:0]
	}
	return err
}

func (u *upload) Seal() (Ticket, error) {
	err := u.send()
	return u.ticket, err
}

func (u *upload) Abandon() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), time.Second)
	defer cancel()
	u.bucket.Discard(ctx, "", u.ticket)
}

func uploadID(ticket Ticket) string { return "uploadId=" + poll.Escape(ticket.ID) }

func (b *bucket) Publish(ctx context.Context, _ string, ticket Ticket) error {
	type part struct {
		PartNumber int
		ETag       string
	}
	var parts struct {
		XMLName struct{} `xml:"CompleteMultipartUpload"`
		Part    []part
	}
	for i, etag := range ticket.Parts {
		parts.Part = append(parts.Part, part{i + 1, etag})
	}
	body, err := xml.Marshal(parts)
	if err != nil {
		return err
	}
	var done struct {
		XMLName struct{} `xml:"CompleteMultipartUploadResult"`
	}
	r := request{method: http.MethodPost, key: ticket.Name, query: uploadID(ticket), header: http.Header{"Content-Type": {"application/xml"}}, body: body}
	if _, err = b.call(ctx, r, &done); err == nil || sdk.IsRetryable(err) {
		return err
	}
	// Stores refuse in different words to complete an upload twice.
	_, missing := b.Stat(ctx, ticket.Name)
	switch {
	case !errors.Is(missing, fs.ErrNotExist):
		return missing
	case errors.Is(err, fs.ErrNotExist):
		return ErrDraftGone
	}
	return err
}

// Drafts returns one page, which is a thousand.
func (b *bucket) Drafts(ctx context.Context, _, dir string) ([]Ticket, error) {
	var page struct {
		Upload []struct {
			Key string
			ID  string `xml:"UploadId"`
		}
	}
	_, err := b.call(ctx, request{method: http.MethodGet, query: "uploads&prefix=" + poll.Escape(within(dir))}, &page)
	var tickets []Ticket
	for _, found := range page.Upload {
		tickets = append(tickets, Ticket{Name: found.Key, ID: found.ID})
	}
	return tickets, err
}

func (b *bucket) Discard(ctx context.Context, _ string, ticket Ticket) {
	_, _ = b.call(ctx, request{method: http.MethodDelete, key: ticket.Name, query: uploadID(ticket)}, nil)
}
