package triage

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// People write a finding's marks, and the watcher what it has seen, so neither overwrites the other.
const (
	findingKeys = "finding/"
	marksKey    = findingKeys + "marks/"
	seenKey     = findingKeys + "seen/"

	maxMarksKept = 20
	seenKeptFor  = 400 * findings.Day
)

// memory is what is stored of a finding, with the time of the state that has its marks.
type memory struct {
	findings.Memory
	marked time.Time
}

func (s *survey) readMemories(ctx context.Context) error {
	states, err := s.Store.States(ctx, findingKeys)
	if err != nil {
		return err
	}
	s.memories = make(map[string]memory, len(states))
	for _, state := range states {
		id := state.Key[strings.LastIndexByte(state.Key, '/')+1:]
		m := s.memories[id]
		if strings.HasPrefix(state.Key, marksKey) {
			m.marked, err = state.Time, json.Unmarshal(state.Value, &m.Marks)
		} else {
			err = json.Unmarshal(state.Value, &m.Memory)
		}
		if err != nil {
			return fmt.Errorf("the stored state of the finding %s is damaged: %w", id, err)
		}
		s.memories[id] = m
	}
	return nil
}

// SetStatus resolves, ignores or reopens a finding, and returns it as it then is.
func (q *Queries) SetStatus(ctx context.Context, id string, status findings.Status) (Finding, error) {
	switch {
	case q.readOnly:
		return Finding{}, query.ErrReadOnly
	case !slices.Contains([]findings.Status{findings.Open, findings.Resolved, findings.Ignored}, status):
		return Finding{}, &query.ParameterError{
			Parameter: "status", Reason: "must be one of resolved, ignored, open: only calls can show that a finding is fixed",
		}
	}
	return query.Ask(ctx, q.Reader, query.Filter{}, func(ctx context.Context) (Finding, error) {
		f, s, err := q.find(ctx, id)
		if err != nil {
			return Finding{}, err
		}
		// There is nothing to take back from a finding that the calls have opened or closed.
		if f.Status != status && (status != findings.Open || f.Status != findings.Fixed) {
			err = q.mark(ctx, s, f, status)
			if q.marked != nil {
				q.marked(ctx, id, status, err)
			}
		}
		if err != nil {
			return Finding{}, err
		}
		return q.Finding(ctx, id)
	})
}

func (q *Queries) mark(ctx context.Context, s *survey, f *Finding, status findings.Status) error {
	mark := findings.Mark{Status: status, At: q.Now().UTC().Truncate(time.Microsecond), Version: s.versions[f.Server].Newest()}
	marks := append(slices.Clone(s.memories[f.ID].Marks), mark)
	return q.Store.PutStates(ctx, storage.NewState(marksKey+f.ID, marks[max(0, len(marks)-maxMarksKept):], s.memories[f.ID].marked))
}

// Watch returns all findings but the unused tools, with their states alone. It stores what is new about them, so that
// a fix still holds when the calls that showed it have expired.
func (q *Queries) Watch(ctx context.Context) ([]Finding, error) {
	return query.Ask(ctx, q.Reader, query.Filter{}, func(ctx context.Context) ([]Finding, error) {
		all, s, err := q.judged(ctx, query.Filter{}, allSources...)
		if err != nil {
			return nil, err
		}
		all = slices.DeleteFunc(all, func(f Finding) bool { return f.Kind == UnusedTool })
		slices.SortFunc(all, func(a, b Finding) int { return compareFindings(&a, &b) })
		var news []storage.State
		for i := range all {
			f := &all[i]
			m, known := s.memories[f.ID]
			if !known || f.Fix != nil && (m.Fix == nil || f.Since.After(m.Fix.At) || f.Fix.Version != m.Fix.Version) {
				state := storage.NewState(seenKey+f.ID, findings.Memory{Fix: f.Fix}, time.Time{})
				state.Expires = state.Time.Add(seenKeptFor)
				news = append(news, state)
			}
		}
		if len(news) == 0 {
			return all, nil
		}
		return all, q.Store.PutStates(ctx, news...)
	})
}

// Revision sums up all that findings are made from, at little cost. While it stays the same, so do they.
type Revision struct {
	events, definitions    int64
	newest, listed, marked time.Time
	// Migrating is set while stored events are being read by new rules, which gives their findings other IDs.
	Migrating bool
}

// Revision returns the store's present revision.
func (q *Queries) Revision(ctx context.Context) (Revision, error) {
	return query.Ask(ctx, q.Reader, query.Filter{}, func(ctx context.Context) (r Revision, err error) {
		health, err := q.Store.Health(ctx)
		if err != nil {
			return r, err
		}
		definitions, err := q.Store.Definitions(ctx, "", "")
		if err != nil {
			return r, err
		}
		marks, err := q.Store.States(ctx, marksKey)
		r = Revision{events: health.Events, newest: health.Newest, definitions: int64(len(definitions)), Migrating: health.Migrating > 0}
		for i := range definitions {
			r.listed = findings.Later(r.listed, definitions[i].Last)
		}
		for i := range marks {
			r.marked = findings.Later(r.marked, marks[i].Time)
		}
		return r, err
	})
}
