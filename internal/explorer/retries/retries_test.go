package retries

import (
	"cmp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

func TestCandidates(t *testing.T) {
	at := func(seconds float64) time.Time {
		return time.Unix(1e9, 0).Add(time.Duration(seconds * float64(time.Second)))
	}
	const failed = storage.OutcomeError
	failure := storage.Row{Time: at(0), DurationMS: new(2000.0), Outcome: failed}
	for name, c := range map[string]struct {
		later []storage.Row
		// want has, for each later call, the places of its candidates.
		want []string
	}{
		"only the next call":             {[]storage.Row{{Time: at(5)}, {Time: at(9)}}, []string{"0", ""}},
		"at once, by a rounded clock":    {[]storage.Row{{Time: at(1.9995)}}, []string{"0"}},
		"a parallel call, and the retry": {[]storage.Row{{Time: at(1)}, {Time: at(5)}}, []string{"", "0"}},
		"30 minutes later":               {[]storage.Row{{Time: at(1800)}}, []string{""}},
		"both rounds of a call":          {[]storage.Row{{Time: at(5), Round: "input_required"}, {Time: at(9)}}, []string{"0", "0"}},
		"a retry that fails":             {[]storage.Row{{Time: at(5), Outcome: failed}, {Time: at(9)}}, []string{"0", "1"}},
		"two parallel failures":          {[]storage.Row{{Time: at(0), Outcome: failed}, {Time: at(9)}}, []string{"", "01"}},
		"another agent's call":           {[]storage.Row{{Time: at(5), Agent: "b"}, {Time: at(9)}}, []string{"", "0"}},
	} {
		rows := append([]storage.Row{failure}, c.later...)
		for i := range rows {
			rows[i].ID, rows[i].Class, rows[i].Outcome = strconv.Itoa(i), storage.ClassCall, cmp.Or(rows[i].Outcome, storage.OutcomeOK)
		}
		candidates, got := Candidates(rows), make([]string, len(c.later))
		for i := range got {
			for _, candidate := range candidates[rows[i+1].ID] {
				got[i] += candidate.ID
			}
		}
		assert.Equal(t, c.want, got, name)
	}
}
