package clickhouse

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

const statesTable = "finding_states"

type storedState struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	Time  int64  `json:"time_us"`
	// Expires is 0 for never.
	Expires int64 `json:"expires_us"`
}

// statesSchema stands apart from the tables of events, since their retention and their format do not concern it.
func (s *Store) statesSchema() string {
	engine := "ReplacingMergeTree(time_us)"
	if s.opts.Replicated {
		engine = "Replicated" + engine
	}
	// The TTL is a day late, so that a merge has by then replaced the rows that an expired one hides.
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s%s (key String, value String, time_us Int64, expires_us Int64) ENGINE = %s ORDER BY key "+
		"TTL toDateTime(if(expires_us = 0, 4294967295, least(intDiv(expires_us, 1000000) + 86400, 4294967295)), 'UTC')",
		s.table(statesTable), s.onCluster(), engine)
}

// States implements storage.Store.
func (s *Store) States(ctx context.Context, prefix string) (states []storage.State, err error) {
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	var p parameters
	stored, err := read[storedState](ctx, &s.client,
		"SELECT key, value, time_us, expires_us FROM "+s.table(statesTable)+" FINAL WHERE startsWith(key, "+p.text(prefix)+")", p)
	if exceptionOf(err) == "UNKNOWN_TABLE" {
		return nil, nil
	}
	for _, row := range stored {
		state := storage.State{Key: row.Key, Value: []byte(row.Value), Time: timeOf(row.Time)}
		if row.Expires != 0 {
			state.Expires = timeOf(row.Expires)
		}
		if row.Expires == 0 || state.Expires.After(time.Now()) {
			states = append(states, state)
		}
	}
	return states, s.checked(err)
}

// PutStates implements storage.Store. The first state makes the table.
func (s *Store) PutStates(ctx context.Context, states ...storage.State) error {
	if err := s.prepare(ctx); err != nil {
		return err
	}
	rows := make([]storedState, len(states))
	for i, state := range states {
		rows[i] = storedState{Key: state.Key, Value: string(state.Value), Time: state.Time.UnixMicro()}
		if !state.Expires.IsZero() {
			rows[i].Expires = state.Expires.UnixMicro()
		}
	}
	err := insert(ctx, &s.client, s.table(statesTable), rows)
	if exceptionOf(err) == "UNKNOWN_TABLE" {
		if err = s.client.exec(ctx, s.statesSchema(), nil, url.Values{}); err == nil {
			err = insert(ctx, &s.client, s.table(statesTable), rows)
		}
	}
	return s.checked(err)
}
