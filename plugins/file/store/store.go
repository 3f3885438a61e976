// Package store reaches the places where files are kept: local folders, SFTP
// servers, and the buckets of S3 and Google Cloud Storage.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/zeebo/xxh3"
)

var (
	// ErrChanged says that a file is no longer the one that was found.
	ErrChanged = errors.New("it changed while it was being read")
	// ErrDraftGone says that a bucket has neither a draft nor its file. Either the
	// file has been taken away, or a rule of the bucket has cleared the draft away.
	ErrDraftGone = errors.New("the upload is gone")
)

// Store is one place. Names are paths within it, with slashes. It connects at its
// first use, and marks the errors that may pass with sdk.Retryable.
type Store interface {
	// Find returns the files that match a pattern, in any order. If a folder cannot
	// be read, it returns the other files and an error.
	Find(ctx context.Context, pattern string) ([]File, error)
	// Stat fails with fs.ErrNotExist if there is no such file.
	Stat(ctx context.Context, name string) (File, error)
	// Open reads a file from its start. It and its stream may fail with ErrChanged.
	Open(ctx context.Context, file File) (Stream, error)

	// CheckFolder asks whether files could be made in a folder. It makes none.
	CheckFolder(ctx context.Context, dir string) error
	// List returns the last names of the files in a folder, which need not exist.
	List(ctx context.Context, dir string) ([]string, error)
	// Create makes a small file, whole and durably, or fails with fs.ErrExist.
	Create(ctx context.Context, name string, content []byte) error
	// Remove removes files from a folder, if they are there.
	Remove(ctx context.Context, dir string, names ...string) error

	// Draft starts a file that does not appear until it is published. The folder
	// private is for the store's own use meanwhile.
	Draft(ctx context.Context, private, name string) (Draft, error)
	// Publish makes a sealed draft appear, whole, and uses it up. So if it is done
	// again, even after the file has been taken away, no second file appears.
	Publish(ctx context.Context, private string, ticket Ticket) error
	// Drafts returns those for files in dir that are neither published nor discarded.
	Drafts(ctx context.Context, private, dir string) ([]Ticket, error)
	// Discard gives a draft up. If it cannot, Drafts goes on listing it.
	Discard(ctx context.Context, private string, ticket Ticket)

	io.Closer
}

// File is what reading needs to know of a file.
type File struct {
	Name string
	Size int64
	// Stamp changes whenever the content may have. It is zero only if Find could
	// not look at the file, and Stat then says why.
	Stamp uint32
	// Changed is when the file last changed. Only after Tick more is a further
	// change sure to make another stamp. Both are zero for a bucket's objects,
	// which are never seen half written.
	Changed time.Time
	Tick    time.Duration

	etag  string
	local bool
}

// IsBeingWritten reports whether a program is known to have the file open for writing.
func (f File) IsBeingWritten() bool { return f.local && hasWriter(f.Name) }

// Stream is a file's bytes.
type Stream struct {
	io.ReadCloser
	At      io.ReaderAt // the same bytes, if they are at hand in any order
	Gzipped bool        // the store says that they are compressed
}

// Draft is a file that is being written.
type Draft interface {
	io.Writer
	// Seal makes what was written durable.
	Seal() (Ticket, error)
	// Abandon discards the draft, sealed or not.
	Abandon()
}

// Ticket is all that any process needs to publish a draft.
type Ticket struct {
	Name  string   `json:"name"` // that the file will have; Drafts may not know it
	ID    string   `json:"id"`
	Parts []string `json:"parts,omitempty"`
}

func stamp(facts ...any) uint32 { return max(uint32(xxh3.HashString(fmt.Sprintln(facts...))), 1) }

// notAfterNow keeps a clock that runs ahead from making a reader wait for long.
func notAfterNow(t time.Time) time.Time {
	if now := time.Now(); t.After(now) {
		return now
	}
	return t
}

func dial(ctx context.Context, address string, timeout time.Duration) (net.Conn, error) {
	return (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
}
