package event

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	// factsMember is the top-level member in which agentcat-stdio hands the facts to the collector.
	factsMember = "otelcol_agentcat"
	// nanosecondsMember, among the facts, keeps the precision that the event's own duration lacks.
	nanosecondsMember = "duration_ns"
	// describedMember, among the facts of a server's description, is its time in Unix nanoseconds. The body has none,
	// and a description that has waited in a spool must not pass for the latest.
	describedMember = "described_ns"
	// maxRedactionsSize is more than a redactor's list can take. A longer one is not split, which would take many times its size.
	maxRedactionsSize = MaxRedactions << 11
)

// MarshalJSON writes the event as the API takes it, with the facts in a member that only a collector reads.
// To write the event alone, marshal r.Event.
func (r *Record) MarshalJSON() ([]byte, error) {
	body, err := r.Event.MarshalJSON()
	if err != nil {
		return nil, err
	}
	facts, err := r.facts()
	if err != nil {
		return nil, err
	}
	return rawjson.Append(body, rawjson.Entry(factsMember, facts)), nil
}

// MarshalServerInfo writes the body of a server-info post, with the facts and OwnTools in a member that only a collector reads.
func (r *Record) MarshalServerInfo() ([]byte, error) {
	if _, ok := rawjson.ParseObject(r.ServerInfo); !ok {
		return nil, errors.New("the server's description is not a JSON object")
	}
	rest := *r
	rest.ServerInfo = nil
	facts, err := rest.facts()
	if err != nil {
		return nil, err
	}
	return rawjson.Append(r.ServerInfo, rawjson.Entry(factsMember, facts)), nil
}

// facts returns the value of factsMember.
func (r *Record) facts() ([]byte, error) {
	var facts rawjson.Builder
	for i := range Texts {
		if f := &Texts[i]; f.Place == InFacts {
			facts.String(f.Name, *f.Of(r))
		}
	}
	for i := range Payloads {
		if f := &Payloads[i]; f.Place == InFacts && len(*f.Of(r)) > 0 {
			if !rawjson.Valid(*f.Of(r)) {
				return nil, fmt.Errorf("%s is not valid JSON", f.Name)
			}
			facts.Raw(f.Name, *f.Of(r))
		}
	}
	for _, f := range Lists {
		var entries [][]byte
		for _, entry := range *f.Of(r) {
			entries = append(entries, rawjson.Quote(entry))
		}
		if entries != nil {
			facts.Raw(f.Name, rawjson.Array(entries...))
		}
	}
	if r.Duration != nil && *r.Duration != 0 {
		facts.Raw(nanosecondsMember, strconv.AppendInt(nil, r.Duration.Nanoseconds(), 10))
	}
	if r.EventType == TypeServerInfo && !r.Timestamp.IsZero() {
		facts.Raw(describedMember, strconv.AppendInt(nil, r.Timestamp.UnixNano(), 10))
	}
	return facts.Bytes(), nil
}

// UnmarshalJSON reads an event from an SDK or from MarshalJSON.
func (r *Record) UnmarshalJSON(data []byte) error {
	*r = Record{}
	if err := r.Event.UnmarshalJSON(data); err != nil {
		return err
	}
	extra, _ := rawjson.ParseObject(r.Extra)
	if r.readFacts(extra) {
		r.Extra = nil
		if len(extra.Members) > 1 {
			r.Extra = extra.Without(factsMember)
		}
	}
	return nil
}

// SetServerInfo makes r the record of a server-info post, from an SDK or from MarshalServerInfo.
// The member with the facts is taken out of the body, so that it cannot reach AgentCat.
func (r *Record) SetServerInfo(body []byte) {
	r.EventType = TypeServerInfo
	if info, _ := rawjson.ParseObject(body); info.Has(factsMember) {
		r.readFacts(info)
		if n, err := strconv.ParseInt(string(info.Object(factsMember).Get(describedMember)), 10, 64); err == nil && n > 0 {
			r.Timestamp = time.Unix(0, n)
		}
		body = info.Without(factsMember)
	}
	r.ServerInfo = body
}

// readFacts reports whether body has the member with the facts.
func (r *Record) readFacts(body rawjson.Object) bool {
	facts, ok := rawjson.ParseObject(body.Get(factsMember))
	if !ok {
		return false
	}
	for i := range Texts {
		if f := &Texts[i]; f.Place == InFacts {
			*f.Of(r) = facts.String(f.Name)
		}
	}
	// These have no limit on their size, so no other type of record may carry them.
	for i := range Payloads {
		if f := &Payloads[i]; f.Place == InFacts && r.EventType == TypeServerInfo && rawjson.Present(facts.Get(f.Name)) {
			*f.Of(r) = bytes.Clone(facts.Get(f.Name))
		}
	}
	for _, f := range Lists {
		if list := facts.Get(f.Name); len(list) <= maxRedactionsSize {
			entries, _ := rawjson.ParseArray(list)
			for _, entry := range entries[:min(len(entries), MaxRedactions)] {
				*f.Of(r) = append(*f.Of(r), rawjson.String(entry))
			}
		}
	}
	if n, err := strconv.ParseInt(string(facts.Get(nanosecondsMember)), 10, 64); err == nil && n > 0 {
		r.Duration = new(time.Duration(n))
	}
	return true
}
