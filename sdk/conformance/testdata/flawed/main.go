// Command flawed is a plugin that conforms, but for the one flaw that its settings name.
package main

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
	"github.com/reprise-data/reprise/sdk/rowtext"
)

type connector struct {
	Flaw  string `setting:"flaw"`
	Dir   string `setting:"dir,required"`
	Token string `setting:"token,secret"`
	Limit int    `setting:"limit"`
	Idle  bool   `setting:"idle"`
}

func main() {
	sdk.Serve(sdk.Plugin{
		Name:        "flawed",
		Source:      sdk.NewSource(func(c connector) (sdk.Source, error) { return c, nil }),
		Destination: sdk.NewDestination(func(c connector) (sdk.Destination, error) { return c, nil }, sdk.Abilities{Deletes: true, MaxNameBytes: 63}),
	})
}

func (c connector) Check(context.Context) error {
	switch {
	case c.Limit < 0 && c.Flaw == "blames no setting":
		return errors.New("something is negative")
	case c.Limit < 0:
		return &sdk.SettingError{Setting: "limit", Reason: "is negative"}
	case c.Flaw == "prints a secret":
		fmt.Println("signing in with", c.Token)
	}
	switch {
	case c.Token == "the-right-token":
		return nil
	case c.Flaw == "leaks a secret":
		return fmt.Errorf("the token %s is wrong", c.Token)
	}
	return errors.New("the token is wrong")
}

func (c connector) Read(ctx context.Context, checkpoint []byte, out sdk.Collector) error {
	if c.Idle {
		if c.Flaw == "ignores cancelling" {
			time.Sleep(time.Hour)
		}
		<-ctx.Done()
		return ctx.Err()
	}
	if _, saved := sdk.LoadSecret(ctx, "session"); len(checkpoint) > 0 && !saved {
		return errors.New("the saved secret has not outlived its process")
	}
	session := rand.Text()
	if err := sdk.SaveSecret(ctx, "session", session); err != nil {
		return err
	}
	if c.Flaw == "warns with a saved secret" {
		sdk.Warn(ctx, "the session is now %s", session)
	}
	id, _ := strconv.Atoi(string(checkpoint))
	position := func() []byte { return []byte(strconv.Itoa(id)) }
	if id == 3 && c.Flaw == "skips a record" {
		id++
	}
	for id < 5 {
		id++
		if err := errors.Join(out.Record(sdk.Place{}, fmt.Appendf(nil, `{"id":%d}`, id)), out.Mark(position)); err != nil {
			return err
		}
	}
	if c.Flaw == "never commits" {
		return nil
	}
	return out.Commit(position())
}

func (c connector) Follow(ctx context.Context, checkpoint []byte, out sdk.Collector) error {
	if err := c.Read(ctx, checkpoint, out); err != nil {
		return err
	}
	if c.Flaw == "follows for ever" {
		time.Sleep(time.Hour)
	}
	<-ctx.Done()
	return ctx.Err()
}

// table is kept as one JSON file.
type table struct {
	sdk.TableState
	Fence string
	Rows  []json.RawMessage
}

type writer struct {
	connector
	sdk.Table
	fence string
}

// change replaces the table's file, under a lock.
func (w *writer) change(edit func(*table) error) error {
	dir, err := os.Open(w.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	var t table
	path := filepath.Join(w.Dir, hex.EncodeToString([]byte(w.Name)))
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &t)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := edit(&t); err != nil {
		return err
	}
	if text, err = json.Marshal(t); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path+".new", text, 0o600), os.Rename(path+".new", path))
}

// remembered stands in for state that a kill takes away.
var remembered = map[string]bool{}

func (c connector) Open(_ context.Context, wanted sdk.Table) (_ sdk.Writer, state sdk.TableState, err error) {
	if c.Flaw == "folds case" {
		wanted.Name = strings.ToLower(wanted.Name)
	}
	w := &writer{c, wanted, rand.Text()}
	err = w.change(func(t *table) error {
		if t.ID == "" || wanted.Rebuild {
			*t = table{TableState: sdk.TableState{ID: rand.Text()}}
		}
		if c.Flaw == "keeps the ID" {
			t.ID = wanted.Name
		}
		if c.Flaw == "forgets when killed" && !remembered[w.Name] {
			t.Last = sdk.Commit{}
		}
		t.Fence, state, remembered[w.Name] = w.fence, t.TableState, true
		return nil
	})
	return w, state, err
}

func (w *writer) Write(_ context.Context, commit sdk.Commit, batches iter.Seq2[sdk.Batch, error]) error {
	var rows []json.RawMessage
	replaced := map[string]bool{}
	for batch, err := range batches {
		if err != nil && w.Flaw == "commits what was abandoned" {
			break
		} else if err != nil {
			return err
		}
		for i := 0; batch.Keys != nil && i < int(batch.Keys.NumRows()); i++ {
			key, _ := rowtext.Rows(w.Mode.Key(), batch.Keys)
			replaced[w.keyOf(key(nil, i))] = true
		}
		if batch.Rows == nil {
			continue
		}
		spell, err := rowtext.Rows(w.Columns, batch.Rows)
		if err != nil {
			return err
		}
		for i := range int(batch.Rows.NumRows()) {
			row := spell(nil, i)
			if strings.Contains(string(row), `\u0000`) {
				if w.Flaw == "miscounts refused rows" {
					rows = rows[:i]
				}
				return &sdk.RefusedError{Rows: []sdk.RefusedRow{{Row: int64(len(rows)), Reason: "it holds a NUL"}}}
			}
			if w.Flaw == "loses digits" {
				var floats any
				_ = json.Unmarshal(row, &floats)
				row, _ = json.Marshal(floats)
			}
			rows = append(rows, row)
		}
	}
	return w.change(func(t *table) error {
		switch {
		case t.ID == "":
			return sdk.Retryable(errors.New("the table is gone"))
		case t.Fence != w.fence && w.Flaw != "ignores the fence":
			return sdk.ErrFenced
		case commit.Number <= t.Last.Number && w.Flaw != "doubles a repeated commit":
			return nil
		}
		if commit.Number > t.Last.Number {
			t.Last = commit
			t.Rows = slices.DeleteFunc(t.Rows, func(row json.RawMessage) bool { return replaced[w.keyOf(row)] })
		}
		t.Rows = append(t.Rows, rows...)
		return nil
	})
}

func (w *writer) keyOf(row []byte) (key string) {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(row, &values)
	for _, c := range w.Mode.Key() {
		if c.Name != column.CollectedAt || w.Flaw != "overwrites history" {
			key += string(values[c.Name]) + " "
		}
	}
	return key
}
