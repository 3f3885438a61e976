package service

import (
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

const maxEdits = 10_000

// drafted returns the files of the config folder, and what a draft makes of them.
func (s *Service) drafted(draft *pb.Draft) (before, after config.Files, err error) {
	if len(draft.GetEdits()) > maxEdits {
		return nil, nil, badRequest("the draft has %d edits, and the limit is %d; deploy some of them first", len(draft.Edits), maxEdits)
	}
	if after, err = revision.Read(s.engine.Dir, draft.GetFiles()); err != nil {
		return nil, nil, err
	}
	if before = after; len(draft.GetFiles()) > 0 {
		before, _ = config.ReadDir(s.engine.Dir) // a draft may bring a folder its first files
	}
	editor := config.NewEditor(after)
	for i, edit := range draft.GetEdits() {
		err := apply(editor, edit)
		if err == nil {
			continue
		}
		if stale := s.checkBase(draft, before); stale != nil {
			return nil, nil, fmt.Errorf("%w (edit %d: %v)", stale, i+1, err) //nolint:errorlint // the change is the cause
		}
		return nil, nil, badRequest("edit %d: %v", i+1, err)
	}
	return before, editor.Files(), nil
}

// baseOf identifies files to a client. It is keyed, since with a plain hash anyone who has
// seen the masked files could try guesses at their secrets.
func (s *Service) baseOf(files config.Files) (string, error) {
	stored, err := s.engine.Store()
	if err != nil {
		return "", err
	}
	base, err := hkdf.Key(sha256.New, stored.Secret(), nil, revision.Hash(files), sha256.Size)
	return hex.EncodeToString(base), err
}

// checkBase fails if a draft says that it was begun on other files than these.
func (s *Service) checkBase(draft *pb.Draft, files config.Files) error {
	if draft.Base == "" {
		return nil
	}
	base, err := s.baseOf(files)
	if err == nil && base != draft.Base {
		return revision.ErrChanged
	}
	return err
}

func apply(editor *config.Editor, edit *pb.Edit) error {
	switch o := edit.Operation.(type) {
	case *pb.Edit_Add:
		var attributes []config.Attribute
		for _, a := range o.Add.GetAttributes() {
			attributes = append(attributes, attributeOf(a))
		}
		return editor.Add(edit.Address, o.Add.GetBefore(), attributes)
	case *pb.Edit_Remove:
		return editor.Remove(edit.Address)
	case *pb.Edit_Move:
		return editor.Move(edit.Address, o.Move.GetBefore())
	case *pb.Edit_Rename:
		return editor.Rename(edit.Address, o.Rename.GetKind(), o.Rename.GetName())
	case *pb.Edit_Set:
		return editor.Set(edit.Address, attributeOf(o.Set))
	}
	return errors.New("it has none of add, remove, move, rename and set")
}

func attributeOf(a *pb.Attribute) config.Attribute {
	out := config.Attribute{Name: a.GetName()}
	switch v := a.GetValue().(type) {
	case *pb.Attribute_Text:
		out.Form, out.Value = config.TextForm, v.Text
	case *pb.Attribute_Expression:
		out.Form, out.Value = config.ExpressionForm, v.Expression
	case *pb.Attribute_Flag:
		out.Form, out.Value = config.FlagForm, strconv.FormatBool(v.Flag)
	case *pb.Attribute_Reference:
		out.Form, out.Value = config.ReferenceForm, v.Reference
	case *pb.Attribute_Type:
		out.Form, out.Value = config.TypeForm, v.Type
	}
	return out
}

// toWrite returns the files that deploying a draft writes, and the hash that the folder
// must still have then.
func (s *Service) toWrite(draft *pb.Draft) (_ revision.Draft, hash string, _ error) {
	if len(draft.GetEdits()) == 0 && draft.GetBase() == "" {
		return draft.GetFiles(), "", nil
	}
	before, after, err := s.drafted(draft)
	if err == nil {
		err = s.checkBase(draft, before)
	}
	changes := revision.Between(before, after)
	if err == nil && len(changes) > 0 && !revision.Writable(s.engine.Dir) {
		err = errReadOnly
	}
	return changes, revision.Hash(before), err
}

var errReadOnly = errors.New("the config folder is read-only, so a draft cannot be deployed; change the files where they come from")
