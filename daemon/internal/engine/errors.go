package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/spelling"
)

// NotFound is the error of a name or an ID that does not exist.
type NotFound string

func (e NotFound) Error() string { return string(e) }

// BadRequest is the error of a request that makes no sense as it stands.
type BadRequest string

func (e BadRequest) Error() string { return string(e) }

// Unknown returns the error for a name that is not among those of its kind.
func Unknown(kind, name string, names []string) error {
	if nearest, found := spelling.Nearest(name, names); found {
		return NotFound(fmt.Sprintf("there is no %s %q; did you mean %s?", kind, name, nearest))
	}
	if len(names) == 0 || len(names) > 20 {
		return NotFound(fmt.Sprintf("there is no %s %q", kind, name))
	}
	return NotFound(fmt.Sprintf("there is no %s %q; there are: %s", kind, name, strings.Join(names, ", ")))
}

// errReplaced ends work that belonged to a deployment which is no longer the running one.
var errReplaced = errors.New("it was interrupted by a deploy or a stop; the work goes on from where it was at the next start")

// ErrNothingDeployed says that there is no revision to look at yet.
var ErrNothingDeployed = NotFound("nothing has been collected yet; start with `reprise run`")
