// Package triage turns a store's calls into findings and releases. The rules are those of package findings.
//
// A survey (survey.go) counts what all kinds of finding need. Each kind has a file that judges it, and is listed in findings.go.
// Figures (finding_figures.go) and sentences (wording.go) are added last, and only to the findings that are shown.
package triage

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// Queries answers the questions about findings and releases. It is safe for concurrent use.
type Queries struct {
	query.Reader
	readOnly bool
	marked   MarkFunc
	// These remember the costly parts of findings about listings.
	linted    *lru.Cache[string, linted]
	breakages *lru.Cache[string, *Breakage]
}

// MarkFunc is told of each status that a person sets, with the context of the request that asked for it.
type MarkFunc func(ctx context.Context, id string, status findings.Status, err error)

// New returns the queries. With readOnly, no status can be set. marked may be nil.
func New(reader query.Reader, readOnly bool, marked MarkFunc) *Queries {
	q := &Queries{Reader: reader, readOnly: readOnly, marked: marked}
	// Only a size that is not positive is an error.
	q.linted, _ = lru.New[string, linted](maxLinted)
	q.breakages, _ = lru.New[string, *Breakage](maxBreakages)
	return q
}
