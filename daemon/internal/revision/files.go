package revision

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
)

// A Draft is the new text of some of a config folder's files. Empty text removes a file.
type Draft map[string]string

// Read returns the files of a config folder as they would be after a draft.
func Read(dir string, draft Draft) (config.Files, error) {
	files, err := config.ReadDir(dir)
	if err != nil && len(draft) == 0 {
		return nil, &Invalid{config.Files{}.Explain(config.Diagnostics{{Summary: "No pipeline", Detail: expr.Sentence(err)}})}
	}
	after := config.Files{}
	maps.Copy(after, files)
	for name, text := range draft {
		if name != filepath.Base(name) || strings.HasPrefix(name, ".") || !strings.EqualFold(filepath.Ext(name), ".hcl") || strings.ContainsRune(name, 0) {
			return nil, Refuse(nil, config.Diagnostics{{Summary: "Bad file name", Detail: fmt.Sprintf("%q is not a name such as orders.hcl.", name)}})
		}
		if after[name] = text; text == "" {
			delete(after, name)
		}
	}
	return after, nil
}

// Write puts a draft into a config folder, each file atomically. A file with changes
// that the running revision does not have is kept as NAME.bak, since nothing else has them.
func Write(dir string, draft Draft, running config.Files) error {
	current, _ := config.ReadDir(dir) // a folder without files has none to keep
	for name, text := range draft {
		old, exists := current[name]
		if exists && old == text {
			continue
		}
		path := filepath.Join(dir, name)
		var err error
		if exists && old != running[name] {
			err = replace(path+".bak", path, old)
		}
		if err == nil && text != "" {
			err = replace(path, path, text)
		} else if err == nil && exists {
			err = os.Remove(path)
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", name, err)
		}
	}
	return nil
}

// replace writes a file whole, with the permissions of the one at like, which may hold secrets.
func replace(path, like, text string) error {
	mode := fs.FileMode(0o640)
	if info, err := os.Stat(like); err == nil {
		mode = info.Mode().Perm()
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".reprise-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
