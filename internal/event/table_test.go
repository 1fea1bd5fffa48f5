package event

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// row is a Field of any type, with the field of one record that it leads to.
type row struct {
	name, attr string
	place      Place
	class      Class
	limit      int
	value      reflect.Value
}

func appendRows[T any](rows []row, r *Record, fields ...Field[T]) []row {
	for _, f := range fields {
		rows = append(rows, row{f.Name, f.Attr, f.Place, f.Class, f.Limit, reflect.ValueOf(f.Of(r)).Elem()})
	}
	return rows
}

func rowsOf(r *Record) []row {
	rows := appendRows(appendRows(appendRows(nil, r, Texts...), r, Payloads...), r, Counts...)
	rows = appendRows(rows, r, Lists...)
	return appendRows(appendRows(appendRows(appendRows(rows, r, Timestamp), r, Duration), r, IsError), r, Tags)
}

func TestEveryFieldHasOneRowWithAClass(t *testing.T) {
	r := new(Record)
	rows, names, attrs := map[uintptr]int{}, map[string]bool{}, map[string]bool{}
	for _, row := range rowsOf(r) {
		rows[row.value.Addr().Pointer()]++
		assert.NotZero(t, row.class, "%s has no class", row.name)
		assert.False(t, names[row.name] || row.attr != "" && attrs[row.attr], "%s repeats a name", row.name)
		names[row.name], attrs[row.attr] = true, true
		if row.class == ClassText || row.class == ClassName {
			assert.Positive(t, row.limit, "%s has no limit", row.name)
		}
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Record]()) {
		if !field.Anonymous {
			assert.Equal(t, 1, rows[reflect.ValueOf(r).Elem().FieldByIndex(field.Index).Addr().Pointer()], "rows for %s in table.go", field.Name)
		}
	}
}

func TestEachFieldTravelsWhereItsRowSays(t *testing.T) {
	samples := []any{"a", []byte(`{"extra":1}`), new(int32(7)), time.Unix(1e9, 0).UTC(), new(time.Second), new(true), map[string]string{"a": "b"}, []string{"a"}}
	for i := range rowsOf(new(Record)) {
		var sent, got Record
		sent.EventType = TypeServerInfo
		row := rowsOf(&sent)[i]
		for _, sample := range samples {
			if value := reflect.ValueOf(sample); value.Type().AssignableTo(row.value.Type()) {
				row.value.Set(value)
			}
		}
		require.False(t, row.value.IsZero(), "no sample for %s", row.name)
		body, err := sent.MarshalJSON()
		require.NoError(t, err)
		assert.Equal(t, row.place == InBody, rawjson.Present(rawjson.Get(body, row.name)), "%s in the body", row.name)
		assert.Equal(t, row.place == InFacts, rawjson.Present(rawjson.Get(body, factsMember, row.name)), "%s in the facts", row.name)
		require.NoError(t, got.UnmarshalJSON(body))
		if row.place == Nowhere {
			row.value.SetZero()
		}
		assert.Equal(t, sent, got, row.name)
	}
}

func TestOwnToolsTravelBesideTheServerInfo(t *testing.T) {
	sent := Record{ServerInfo: []byte(`{"server_name":"orders"}`), OwnTools: []byte(`[{"bytes":12,"tool":{"name":"t"}}]`)}
	sent.EventType, sent.Timestamp = TypeServerInfo, time.Unix(1_700_000_000, 5)
	body, err := sent.MarshalServerInfo()
	require.NoError(t, err)
	var got Record
	got.SetServerInfo(body)
	assert.Equal(t, sent, got)

	sent.EventType = "mcp:ping"
	body, err = sent.MarshalJSON()
	require.NoError(t, err)
	require.NoError(t, got.UnmarshalJSON(body))
	assert.Empty(t, got.ServerInfo)
	assert.Empty(t, got.OwnTools)
}
