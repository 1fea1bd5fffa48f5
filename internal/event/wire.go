package event

import (
	"time"

	"github.com/go-json-experiment/json"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// factsMember is the top-level member in which agentcat-stdio hands the facts to the collector.
const factsMember = "otelcol_agentcat"

type wireFacts struct {
	Facts
	// Nanoseconds keeps the precision that the event's own duration lacks.
	Nanoseconds int64 `json:"duration_ns,omitzero"`
}

// MarshalJSON writes the event as the API takes it, with the facts in a member that only a collector reads.
// To write the event alone, marshal r.Event.
func (r *Record) MarshalJSON() ([]byte, error) {
	body, err := r.Event.MarshalJSON()
	if err != nil {
		return nil, err
	}
	facts := wireFacts{Facts: r.Facts}
	if r.Duration != nil {
		facts.Nanoseconds = r.Duration.Nanoseconds()
	}
	member, err := json.Marshal(facts, rawjson.Lenient)
	if err != nil {
		return nil, err
	}
	return rawjson.Append(body, rawjson.Entry(factsMember, member)), nil
}

// UnmarshalJSON reads an event from an SDK or from MarshalJSON.
func (r *Record) UnmarshalJSON(data []byte) error {
	*r = Record{}
	if err := r.Event.UnmarshalJSON(data); err != nil {
		return err
	}
	extra, _ := rawjson.ParseObject(r.Extra)
	var facts wireFacts
	if extra.Has(factsMember) && json.Unmarshal(extra.Get(factsMember), &facts, rawjson.Lenient) == nil {
		r.Facts, r.Extra = facts.Facts, nil
		if len(extra.Members) > 1 {
			r.Extra = extra.Without(factsMember)
		}
		if facts.Nanoseconds > 0 {
			r.Duration = new(time.Duration(facts.Nanoseconds))
		}
	}
	return nil
}
