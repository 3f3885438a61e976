package singer

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/reprise-data/reprise/sdk"
)

const (
	// maxLineBytes has room for the largest record and the rest of its message.
	maxLineBytes = sdk.MaxRecordBytes + 64<<10
	// commitEvery bounds what a kill costs a tap that is too slow to fill batches.
	commitEvery = time.Second
)

// recordMessage matches a line that was meant to hold a record, whatever else is wrong with it.
var recordMessage = regexp.MustCompile(`"type"\s*:\s*"(?i:record)"|"record"\s*:\s*\{`)

// reader takes one stream out of a tap's messages.
type reader struct {
	tap     *tap
	out     sdk.Collector
	parser  *parser
	names   []string // of the stream; the first is the user's
	place   sdk.Place
	subject string // of the checkpoint

	// state is the last that the tap sent. Every record before it has been sent on.
	state []byte
	// confirmed is set once the tap has named the stream, in this read or an earlier one.
	// Until then no state is kept: it could cover records that came under another name.
	confirmed bool
	others    map[string]bool

	uncommitted bool
	committed   time.Time
	encode      func() []byte
}

func newReader(t *tap, out sdk.Collector, names []string, subject string) *reader {
	r := &reader{tap: t, out: out, parser: newParser(), names: names, subject: subject, place: sdk.Place{Origin: names[0]}, others: map[string]bool{}, committed: time.Now()}
	r.encode = func() []byte {
		if !r.confirmed {
			return nil
		}
		text, _ := json.Marshal(checkpoint{subject, r.state}) // the parser has checked the state
		return text
	}
	return r
}

func (r *reader) run(ctx context.Context) error {
	err := r.tap.run(ctx, nil, r.tend, r.readLines)
	if ctx.Err() != nil {
		return err
	}
	// What came before a failure is kept, with the state that covers it.
	if failed := r.commit(); err != nil || failed != nil || r.confirmed {
		return cmp.Or(err, failed)
	}
	if len(r.others) > 0 {
		return sdk.Blame("stream", "the tap sent nothing for %q, only for %s", r.names[0], list(slices.Collect(maps.Keys(r.others))))
	}
	sdk.Missed(ctx, "The stream %q may be empty, or the tap may need catalog_flag = \"properties\": %v",
		r.names[0], r.tap.failure(errors.New("sent neither a schema nor a record")))
	return nil
}

func (r *reader) tend() error {
	if time.Since(r.committed) < commitEvery {
		return nil
	}
	return r.commit()
}

func (r *reader) commit() error {
	if !r.uncommitted {
		return nil
	}
	err := r.out.Commit(r.encode())
	r.uncommitted, r.committed = false, time.Now()
	return err
}

func (r *reader) readLines(stdout io.Reader) error {
	lines := bufio.NewReaderSize(stdout, 256<<10)
	var long []byte
	for {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			for long = append(long[:0], line...); errors.Is(err, bufio.ErrBufferFull); {
				line, err = lines.ReadSlice('\n')
				long = append(long, line[:min(len(line), maxLineBytes+1-len(long))]...)
			}
			line = long
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err // half a line is dropped, as no state covers it
		}
		if failed := r.take(line); failed != nil || err != nil {
			return failed
		}
	}
}

func (r *reader) take(line []byte) error {
	m, whole := r.parser.parse(line)
	// A progress note without a line end runs into the next message.
	if start := bytes.IndexByte(line, '{'); !whole && start > 0 {
		m, whole = r.parser.parse(line[start:])
	}
	ours := slices.ContainsFunc(r.names, func(name string) bool { return name == string(m.stream) })
	switch {
	case m.stream != nil && !ours && (m.is("RECORD") || m.is("SCHEMA") || m.is("BATCH")):
		if !r.confirmed && len(r.others) <= shownNames {
			r.others[string(m.stream)] = true
		}
		return nil
	case m.is("RECORD"), !whole && recordMessage.Match(line):
		r.confirmed, r.uncommitted = r.confirmed || ours, true
		if err := r.send(m, line, whole && ours); err != nil {
			return err
		}
	case m.is("SCHEMA") && ours:
		r.confirmed, r.uncommitted = true, r.uncommitted || !r.confirmed
	case m.is("STATE") && !whole:
		return tapError{fmt.Errorf("sent a state that is not valid JSON, or is over %d MiB", sdk.MaxRecordBytes>>20)}
	case m.is("STATE"):
		r.setState(m.value)
	case m.is("BATCH"):
		return tapError{errors.New("sent its records as batch files, which are not read; take batch_config out of tap_config")}
	default: // the specification allows messages of any other type
		if m.kind == nil {
			r.tap.log.add(line)
		}
		return nil
	}
	return r.out.Mark(r.encode)
}

func (r *reader) send(m message, line []byte, readable bool) error {
	switch {
	case len(line) > maxLineBytes:
		return r.out.Reject(r.place, line[:keptLineBytes], fmt.Sprintf("the record is over the limit of %d MiB", sdk.MaxRecordBytes>>20))
	case !readable || m.record == nil:
		return r.out.Reject(r.place, bytes.TrimSpace(line), "the tap's message is not one JSON object with a stream and a record")
	case r.parser.isDeletion(m.record):
		return r.out.Delete(r.place, m.record)
	}
	return r.out.Record(r.place, m.record)
}

func (r *reader) setState(state []byte) {
	var compact bytes.Buffer
	if json.Compact(&compact, state) == nil && compact.String() != "null" && !bytes.Equal(compact.Bytes(), r.state) {
		r.state, r.uncommitted = compact.Bytes(), r.uncommitted || r.confirmed
	}
}
