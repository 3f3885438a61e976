package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk"
)

// A piece is as much of a batch as one transaction takes, as a rule.
type piece struct {
	records    []record
	packed     []byte // the records, on the bet that the store takes them all at once
	rejections []rejection
}

func (p *piece) isEmpty() bool { return len(p.records)+len(p.rejections) == 0 }

type record struct {
	store.Offer
	item *item
	at   int // its place in the packer
}

type rejection struct {
	*store.Rejection
	item *item
}

func (p *piece) reject(it *item, field string, reason error) {
	p.rejections = append(p.rejections, rejection{&store.Rejection{
		Origin: it.Place.Origin, Line: it.Place.Line, Field: field, Message: reason.Error(),
		Raw: it.Data[:min(len(it.Data), sdk.MaxRecordBytes)], Deleted: it.Kind == host.Deletion,
	}, it})
}

// A preparer does all that needs no store. It belongs to one goroutine.
type preparer struct {
	identify mapping.Identifier
	redactor *redactor // nil if there is nothing to redact
	packer   value.Packer
	arena    value.Arena
	buffer   []byte
}

// prepare returns at least one piece.
func (p *preparer) prepare(items []item) (pieces []*piece, err error) {
	var several []item // the rest of an item that held more than one record
	for len(pieces) == 0 || len(items)+len(several) > 0 {
		next := &piece{records: make([]record, 0, min(len(items), store.MaxAppend))}
		p.packer.Reset()
		for len(items)+len(several) > 0 && len(next.records)+len(next.rejections) < store.MaxAppend {
			if len(several) > 0 {
				p.add(next, &several[0])
				several = several[1:]
			} else {
				several, items = p.add(next, &items[0]), items[1:]
			}
		}
		if err := p.finish(next); err != nil {
			return nil, err
		}
		pieces = append(pieces, next)
	}
	return pieces, nil
}

// add packs an item's record, or returns its records if it has several.
func (p *preparer) add(into *piece, it *item) []item {
	if p.redactor != nil && !it.redacted {
		if several := p.redact(it); several != nil {
			return several
		}
	}
	if it.Kind == host.Unreadable {
		into.reject(it, "", errors.New(it.Reason))
		return nil
	}
	if len(it.Data) > sdk.MaxRecordBytes {
		into.reject(it, "", tooLarge(it))
		return nil
	}
	at := p.packer.Len()
	hash, err := p.packer.Add(it.Data)
	if err != nil {
		if several := split(it); len(several) > 1 {
			return several
		}
		into.reject(it, "", err)
		return nil
	}
	offer := store.Offer{Hash: hash, Origin: it.Place.Origin, Line: it.Place.Line}
	if it.Kind == host.Deletion {
		offer.Hash, offer.Deleted = ^hash, true
	}
	into.records = append(into.records, record{offer, it, at})
	return nil
}

// redact changes an item, or returns its records if it has several. Of what cannot be
// parsed, nothing is kept but the place and the reason.
func (p *preparer) redact(it *item) []item {
	switch it.redacted = true; {
	case it.Kind == host.Unreadable:
	case len(it.Data) > sdk.MaxRecordBytes:
		it.Reason = tooLarge(it).Error()
	default:
		redacted, err := p.redactor.redact(it.Data)
		if err == nil && redacted[0] == '{' {
			it.Data = redacted
			return nil
		}
		if several := split(it); len(several) > 1 {
			return several
		}
		if it.Reason = "a record must be a JSON object"; err != nil {
			it.Reason = err.Error()
		}
	}
	it.Kind, it.Data = host.Unreadable, nil
	return nil
}

func tooLarge(it *item) error {
	return fmt.Errorf("the record has %d bytes; the limit is 16 MiB", len(it.Data))
}

// split returns the objects of an item that is nothing but objects, or else nil: the
// start of a broken record may look like a whole one.
func split(it *item) (several []item) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(it.Data))
	for {
		text, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return several
		}
		if err != nil || text.Kind() != '{' {
			return nil
		}
		several = append(several, item{Item: host.Item{Kind: it.Kind, Data: text, Place: it.Place}, tally: it.tally})
	}
}

// finish gives the records their identities, and packs those that have one.
func (p *preparer) finish(into *piece) error {
	p.arena.Reset()
	values, err := p.packer.Records(&p.arena)
	if err != nil {
		return err
	}
	identified := into.records[:0]
	for _, r := range into.records {
		identity, err := p.identify(mapping.Version{Record: values[r.at], Origin: r.Origin, Line: r.Line})
		if expr.Aborts(err) {
			return err
		}
		if err != nil {
			cause := mapping.Cause(err)
			r.item.id = identity.ID
			into.reject(r.item, cause.Field, cause.Err)
			continue
		}
		r.ID, r.Rank, r.Deleted = identity.ID, identity.Rank, r.Deleted || identity.Deleted
		identified = append(identified, r)
	}
	switch into.records = identified; len(identified) {
	case 0:
	case p.packer.Len():
		p.buffer = p.packer.AppendPacked(p.buffer[:0])
		into.packed = slices.Clone(p.buffer)
	default:
		into.packed = repack(&p.packer, identified)
	}
	return nil
}

func repack(packer *value.Packer, records []record) []byte {
	packer.Reset()
	for _, r := range records {
		_, _ = packer.Add(r.item.Data) // it has been packed before
	}
	return packer.AppendPacked(nil)
}
