package service

import (
	"encoding/base64"
	"strconv"

	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/store"
)

// A page counts what a reply holds. It is full at the size asked for, or at about 1 MiB.
type page struct{ items, bytes int }

type pageRequest interface {
	GetPageSize() int32
	GetPageToken() string
}

func newPage(r pageRequest) *page {
	const usual, most = 100, 10_000
	if r.GetPageSize() <= 0 {
		return &page{usual, 1 << 20}
	}
	return &page{int(min(r.GetPageSize(), most)), 1 << 20}
}

// take makes room for an item, and reports false if the page is full.
func (p *page) take(bytes int) bool {
	if p.items <= 0 || p.bytes <= 0 {
		return false
	}
	p.items, p.bytes = p.items-1, p.bytes-bytes
	return true
}

var errPageToken = engine.BadRequest("the page_token is not one that this list has given")

func encodeToken(token []byte) string { return base64.RawURLEncoding.EncodeToString(token) }

func decodeToken(r pageRequest) ([]byte, error) {
	token, err := base64.RawURLEncoding.DecodeString(r.GetPageToken())
	if err != nil {
		return nil, errPageToken
	}
	return token, nil
}

// newestFirst returns a page of a numbered list, and the token of the next.
func newestFirst[T, M any](r pageRequest, list func(before uint64, visit func(uint64, *T) error) error,
	convert func(*T) (M, error)) (items []M, next string, err error) {
	var before uint64
	if r.GetPageToken() != "" {
		if before, err = strconv.ParseUint(r.GetPageToken(), 10, 64); err != nil {
			return nil, "", errPageToken
		}
	}
	p := newPage(r)
	err = list(before, func(number uint64, v *T) error {
		if !p.take(0) {
			next = strconv.FormatUint(number+1, 10)
			return store.ErrStop
		}
		item, err := convert(v)
		items = append(items, item)
		return err
	})
	return items, next, err
}
