package monitor

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/store"
)

// A verdict says whether a condition holds.
type verdict int

const (
	absent verdict = iota
	present
	// unknown leaves an alert as it is. Just after a start or a deploy, that nothing has
	// failed yet does not mean that the failure is over.
	unknown
)

func presentIf(is bool) verdict {
	if is {
		return present
	}
	return absent
}

// A finding is the verdict on one condition of one source or output.
type finding struct {
	store.Firing
	verdict verdict
	message string // for when it is present
}

// wording has what each condition is about, and how its end is told.
var wording = map[config.Condition]struct{ kind, resolved string }{
	config.SourceFailed:    {"source", "is no longer failing"},
	config.SourceStale:     {"source", "is no longer stale"},
	config.RecordsRejected: {"source", "no longer has rejected records"},
	config.OutputFailed:    {"output", "is no longer failing"},
	config.OutputBehind:    {"output", "is no longer behind"},
	config.RecordsErrored:  {"output", "no longer has errors"},
	config.DiskFull:        {"disk", "has room again"},
}

func sourceFailure(s engine.SourceStatus) verdict {
	switch run := s.LastRun; {
	case run == nil || s.Plugin == nil:
		return absent
	case s.Schedule == config.Continuous && s.Running && time.UnixMicro(s.Stored.CollectedAt).After(run.EndedAt):
		return absent // this read will never end, but it collects
	case run.Interrupted:
		return unknown
	default:
		return presentIf(run.Error != "")
	}
}

// findings judges all that an alert watches. It has been watching since began.
func (r *reading) findings(a *config.Alert, began time.Time) (all []finding) {
	find := func(c config.Condition, name string, watched []string, v verdict, format string, args ...any) {
		// A full disk stops every source, whichever are watched.
		if (a.On == nil || slices.Contains(a.On, c)) && (c == config.DiskFull || len(a.Sources)+len(a.Outputs) == 0 || slices.Contains(watched, name)) {
			all = append(all, finding{store.Firing{Condition: string(c), Name: name}, v, fmt.Sprintf(format, args...)})
		}
	}
	full := r.Store.Room()
	find(config.DiskFull, "of the store", nil, presentIf(errors.Is(full, store.ErrFull)), "is nearly full, so no records are taken. Free some space, or run `reprise compact`.")
	for _, s := range r.sources {
		var failure string
		if s.LastRun != nil {
			failure = s.LastRun.Error
		}
		find(config.SourceFailed, s.Name, a.Sources, sourceFailure(s), "is failing: %.500s", failure)

		stale := presentIf(r.at.Sub(time.UnixMicro(s.Stored.CollectedAt)) > a.StaleAfter)
		if stale == present && (s.Paused || s.Stored.Head == 0 && r.at.Sub(began) <= a.StaleAfter) {
			stale = unknown
		}
		find(config.SourceStale, s.Name, a.Sources, stale, "has collected nothing new for over %s.", a.StaleAfter)
		find(config.RecordsRejected, s.Name, a.Sources, presentIf(s.Rejected > 0), "has rejected records (%d). `reprise errors` lists them.", s.Rejected)
	}
	for _, o := range r.outputs {
		failed, errored := presentIf(o.Failure != nil), presentIf(o.Errors > 0)
		if failed == absent && !o.CaughtUp {
			failed = unknown
		}
		if errored == absent && !o.CaughtUp { // a rebuild starts with none
			errored = unknown
		}
		find(config.OutputFailed, o.Name, a.Outputs, failed, "is failing: %.500v", o.Failure)
		find(config.OutputBehind, o.Name, a.Outputs, presentIf(r.lag(o) > a.BehindAfter+o.Destination.CommitEvery),
			"is %s behind (versions waiting: %d).", r.lag(o).Round(time.Second), o.Lag)
		find(config.RecordsErrored, o.Name, a.Outputs, errored, "has versions that could not be mapped (%d). `reprise errors` lists them.", o.Errors)
	}
	return all
}
