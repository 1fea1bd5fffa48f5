package storage

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// StateStore keeps the little that cannot be worked out from events. No state holds recorded text other than a
// version's name, so an erasure need not look there.
type StateStore interface {
	// States returns those whose key has a prefix and that have not expired, in any order.
	States(ctx context.Context, prefix string) ([]State, error)
	// PutStates keeps, for each key, the state with the greatest Time.
	PutStates(ctx context.Context, states ...State) error
}

// State is a JSON value under a key.
type State struct {
	Key   string
	Value []byte
	// Time and Expires are whole microseconds. A state with no Expires is kept for ever.
	Time, Expires time.Time
}

// NewState returns a state that replaces one of the given time, also if this machine's clock is behind.
func NewState[T any](key string, value T, replaces time.Time) State {
	text, _ := json.Marshal(value) // states have only strings, numbers and times
	at := slices.MaxFunc([]time.Time{time.Now(), replaces.Add(time.Microsecond)}, time.Time.Compare)
	return State{Key: key, Value: text, Time: at.UTC().Truncate(time.Microsecond)}
}
