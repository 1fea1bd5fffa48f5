package clickhouse

import (
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// untimed is the duration and the latency bucket of an event that has no duration.
const untimed = -1

// storedRow is a storage.Row in the columns of the events table. A duration is kept in nanoseconds, since
// ClickHouse does not always read a float back to the same bits.
type storedRow struct {
	ID            string          `json:"id"`
	Time          int64           `json:"time_us"`
	Type          string          `json:"type"`
	Class         storage.Class   `json:"class"`
	Outcome       storage.Outcome `json:"outcome"`
	Server        string          `json:"server"`
	ServerVersion string          `json:"server_version"`
	Tool          string          `json:"tool"`
	Resource      string          `json:"resource"`
	Client        string          `json:"client"`
	ClientVersion string          `json:"client_version"`
	Session       string          `json:"session"`
	User          string          `json:"user"`
	UserName      string          `json:"user_name"`
	Agent         string          `json:"agent"`
	Intent        string          `json:"intent"`
	Message       string          `json:"message"`
	ErrorGroup    string          `json:"error_group"`
	Duration      int64           `json:"duration_ns"`
	InputTokens   int64           `json:"input_tokens"`
	OutputTokens  int64           `json:"output_tokens"`
	CallID        string          `json:"call_id"`
	Round         string          `json:"round"`
	Task          string          `json:"task"`
	ArgumentsKey  int64           `json:"arguments_key"`
	Redactions    string          `json:"redactions"`
}

func storeRow(r *storage.Row) storedRow {
	duration := int64(untimed)
	if r.DurationMS != nil {
		duration = int64(min(math.Round(*r.DurationMS*float64(time.Millisecond)), 1<<62))
	}
	return storedRow{
		ID: r.ID, Time: r.Time.UnixMicro(), Type: r.Type, Class: r.Class, Outcome: r.Outcome, Server: r.Server, ServerVersion: r.ServerVersion,
		Tool: r.Tool, Resource: r.Resource, Client: r.Client, ClientVersion: r.ClientVersion, Session: r.Session, User: r.User,
		UserName: r.UserName, Agent: r.Agent, Intent: r.Intent, Message: r.Message, ErrorGroup: r.ErrorGroup, Duration: duration,
		InputTokens: r.InputTokens, OutputTokens: r.OutputTokens, CallID: r.CallID, Round: r.Round, Task: r.Task,
		ArgumentsKey: r.ArgumentsKey, Redactions: r.Redactions,
	}
}

func (r *storedRow) row() storage.Row {
	row := storage.Row{
		ID: r.ID, Time: timeOf(r.Time), Type: r.Type, Class: r.Class, Outcome: r.Outcome, Server: r.Server, ServerVersion: r.ServerVersion,
		Tool: r.Tool, Resource: r.Resource, Client: r.Client, ClientVersion: r.ClientVersion, Session: r.Session, User: r.User,
		UserName: r.UserName, Agent: r.Agent, Intent: r.Intent, Message: r.Message, ErrorGroup: r.ErrorGroup,
		InputTokens: r.InputTokens, OutputTokens: r.OutputTokens, CallID: r.CallID, Round: r.Round, Task: r.Task,
		ArgumentsKey: r.ArgumentsKey, Redactions: r.Redactions,
	}
	if r.Duration != untimed {
		row.DurationMS = new(float64(r.Duration) / float64(time.Millisecond))
	}
	return row
}

// columnsOf lists the columns that a struct's fields are named for.
func columnsOf[T any]() string {
	var names []string
	for field := range reflect.TypeFor[T]().Fields() {
		names = append(names, field.Tag.Get("json"))
	}
	return strings.Join(names, ", ")
}

func timeOf(microseconds int64) time.Time { return time.UnixMicro(microseconds).UTC() }

// spanOf numbers the span of that length in which a time lies, counted from the Unix epoch.
func spanOf(t time.Time, length time.Duration) int64 {
	return t.Truncate(length).UnixMicro() / length.Microseconds()
}

const day = 24 * time.Hour
