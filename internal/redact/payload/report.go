package payload

import (
	"bytes"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// Bounds on findings. Their counts have none.
const (
	MaxFindings   = event.MaxRedactions
	MaxPathLength = 256
	maxStepLength = 64
)

// Finding is a place and a reason, never a value.
type Finding struct {
	Path       string
	Kind       scan.Kind
	Credential scan.Credential
}

// Report is what was masked in one event.
type Report struct {
	// Findings are distinct.
	Findings []Finding
	Counts   [scan.Kinds]int

	field string
	// paths are those seen so far, so that many masks at one path share its string.
	paths []string
}

// Add notes one mask.
func (r *Report) Add(path string, kind scan.Kind) { r.note(Finding{Path: path, Kind: kind}) }

// note keeps the first finding of each kind and credential even past the bound, so that many of one hide no other.
func (r *Report) note(f Finding) {
	r.Counts[f.Kind]++
	isFull := len(r.Findings) >= MaxFindings
	if !slices.ContainsFunc(r.Findings, func(known Finding) bool {
		return known.Kind == f.Kind && known.Credential == f.Credential && (isFull || known.Path == f.Path)
	}) {
		r.Findings = append(r.Findings, f)
	}
}

func (r *Report) reset() {
	*r = Report{Findings: r.Findings[:0], paths: r.paths[:0]}
}

// pathOf spells the steps as a rule would. Past the bounds it gives the start of the path.
func (r *Report) pathOf(steps [][]byte) string {
	path := append(make([]byte, 0, MaxPathLength), r.field...)
	for _, step := range steps {
		if len(step) == 0 || len(step) > maxStepLength {
			step = anyItem
		}
		if bytes.IndexByte(step, '.') >= 0 {
			step = bytes.ReplaceAll(step, []byte("."), []byte(`\.`))
		}
		if len(path)+1+len(step) > MaxPathLength {
			break
		}
		path = append(append(path, '.'), step...)
	}
	for _, known := range slices.Backward(r.paths) {
		if known == string(path) {
			return known
		}
	}
	if len(r.paths) == 2*MaxFindings {
		return r.field
	}
	r.paths = append(r.paths, string(path))
	return r.paths[len(r.paths)-1]
}
