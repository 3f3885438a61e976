package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/sdk"
)

const draftSuffix = ".draft"

// disk is a file system, here or on a server.
type disk interface {
	stat(ctx context.Context, name string) (fs.FileInfo, error)
	readDir(ctx context.Context, dir string) ([]string, error)
	makeDir(ctx context.Context, dir string) error
	create(ctx context.Context, name string) (diskFile, error)
	// rename is durable, and never replaces a file.
	rename(ctx context.Context, from, to string) error
	remove(ctx context.Context, name string) error
}

type diskFile interface {
	io.WriteCloser
	Sync() error
}

// folders is the writing half of a Store on a disk. A draft is a hidden file, and
// publishing renames it.
type folders struct{ disk disk }

// nearestFolder returns dir, or the folder in which it would be made.
func (f folders) nearestFolder(ctx context.Context, dir string) (string, error) {
	info, err := f.disk.stat(ctx, dir)
	for errors.Is(err, fs.ErrNotExist) && dir != path.Dir(dir) {
		dir = path.Dir(dir)
		info, err = f.disk.stat(ctx, dir)
	}
	if err == nil && !info.IsDir() {
		err = sdk.Blame("path", "%s is a file; name a folder", dir)
	}
	return dir, err
}

func (f folders) List(ctx context.Context, dir string) ([]string, error) {
	names, err := f.disk.readDir(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

func (f folders) Create(ctx context.Context, name string, content []byte) error {
	draft, err := f.Draft(ctx, path.Dir(name), name)
	if err != nil {
		return err
	}
	var ticket Ticket
	if _, err = draft.Write(content); err == nil {
		ticket, err = draft.Seal()
	}
	if err == nil {
		err = f.disk.rename(ctx, path.Join(path.Dir(name), ticket.ID), name)
	}
	if err != nil {
		draft.Abandon()
	}
	return err
}

func (f folders) Remove(ctx context.Context, dir string, names ...string) error {
	for _, name := range names {
		if err := f.disk.remove(ctx, path.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (f folders) Draft(ctx context.Context, private, name string) (Draft, error) {
	ticket := Ticket{Name: name, ID: "." + rand.Text() + draftSuffix}
	file, err := f.disk.create(ctx, path.Join(private, ticket.ID))
	if errors.Is(err, fs.ErrNotExist) {
		if err = f.disk.makeDir(ctx, private); err == nil {
			file, err = f.disk.create(ctx, path.Join(private, ticket.ID))
		}
	}
	if err != nil {
		return nil, err
	}
	return &hiddenFile{file, ticket, func() { f.Discard(ctx, private, ticket) }}, nil
}

func (f folders) Publish(ctx context.Context, private string, ticket Ticket) error {
	draft := path.Join(private, ticket.ID)
	isUsedUp := func() bool {
		_, err := f.disk.stat(ctx, draft)
		return errors.Is(err, fs.ErrNotExist)
	}
	if isUsedUp() {
		return nil
	}
	if err := f.disk.makeDir(ctx, path.Dir(ticket.Name)); err != nil {
		return err
	}
	err := f.disk.rename(ctx, draft, ticket.Name)
	if (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist)) && isUsedUp() {
		return nil // by another process, meanwhile
	}
	return err
}

func (f folders) Drafts(ctx context.Context, private, _ string) ([]Ticket, error) {
	names, err := f.List(ctx, private)
	var tickets []Ticket
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, draftSuffix) }) {
		tickets = append(tickets, Ticket{ID: name})
	}
	return tickets, err
}

func (f folders) Discard(ctx context.Context, private string, ticket Ticket) {
	_ = f.disk.remove(ctx, path.Join(private, ticket.ID))
}

type hiddenFile struct {
	diskFile
	ticket  Ticket
	discard func()
}

func (h *hiddenFile) Seal() (Ticket, error) { return h.ticket, errors.Join(h.Sync(), h.Close()) }

func (h *hiddenFile) Abandon() {
	h.Close()
	h.discard()
}
