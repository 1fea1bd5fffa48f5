package api

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	eventrecord "github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

func generated(t *testing.T) storage.Store {
	store := storetest.NewReference()
	storetest.Deliver(t, store, storetest.Generate(1, 700))
	return store
}

func holding(t *testing.T, bodies ...string) storage.Store {
	store := storetest.NewReference()
	for _, body := range bodies {
		r := new(eventrecord.Record)
		require.NoError(t, r.UnmarshalJSON([]byte(body)))
		require.NoError(t, store.Write(t.Context(), []*storage.Entry{storage.NewEntry(r)}))
	}
	return store
}

func ask(store storage.Store, method, route string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	New(explorer.New(store, explorer.Options{})).ServeHTTP(w, httptest.NewRequest(method, Prefix+route, nil))
	return w
}

func get(t *testing.T, store storage.Store, route string) []byte {
	t.Helper()
	w := ask(store, http.MethodGet, route)
	require.Equal(t, http.StatusOK, w.Code, "%s: %s", route, w.Body)
	return w.Body.Bytes()
}

// These members are public.
var listMembers = map[string]string{
	"tools":      "server tool calls errors hidden_failures p50_ms p95_ms listed definition_bytes",
	"sessions":   "id calls errors started_at client user_id",
	"events":     "id session_id event_type timestamp trace_id outcome",
	"errors":     "server tool message count",
	"findings":   "id status regressed kind server tool summary event_ids history",
	"missing":    "id intent before",
	"clients":    "client calls versions",
	"users":      "user_id calls",
	"releases":   "server version tools",
	"redactions": "server tool kind path count",
}

func TestEachListHasItsMembersAndPages(t *testing.T) {
	store := generated(t)
	for route, members := range listMembers {
		whole, _ := rawjson.ParseObject(get(t, store, route+"?limit=1000"))
		assert.False(t, whole.Has("next_cursor"), route)
		items := rawjson.Objects(whole.Get("items"))
		require.Greater(t, len(items), 1, route)
		for _, item := range items {
			for member := range strings.FieldsSeq(members) {
				require.True(t, item.Has(member), "%s has no %s: %s", route, member, item.Raw)
			}
		}
		first, _ := rawjson.ParseObject(get(t, store, route+"?limit=1"))
		second := rawjson.Objects(rawjson.Get(get(t, store, route+"?limit=1&cursor="+first.String("next_cursor")), "items"))
		assert.Equal(t, string(items[1].Raw), string(second[0].Raw), route)

		assert.Equal(t, len(items), strings.Count(string(get(t, store, route+"?format=jsonl&limit=1")), "\n"), "a download has all of %s", route)
		table := readCSV(t, get(t, store, route+"?format=csv"))
		rows := 1 + len(items)
		for _, item := range items {
			rows += len(item.Objects("versions")) + len(item.Objects("tools"))
		}
		assert.Len(t, table, rows, route)
		for i, column := range table[0] {
			used := slices.ContainsFunc(table[1:], func(row []string) bool { return row[i] != "" })
			assert.True(t, used || column == "properties" || column == "fixed_in", "%s never has its column %s", route, column)
		}
	}
	for route, members := range map[string]string{
		"overview": "calls errors sessions users p50_ms p95_ms", "series": "points marks", "status": "events retention_hours",
		"tools/orders/search": "calls latency intents before after definitions", "sessions/ses_7": "session items",
	} {
		object, _ := rawjson.ParseObject(get(t, store, route))
		for member := range strings.FieldsSeq(members) {
			assert.True(t, rawjson.Present(object.Get(member)), "%s has no %s", route, member)
		}
	}
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	store := holding(t)
	for query, name := range map[string]string{
		"limit=0": "limit", "limit=1001": "limit", "limit=ten": "limit", "cursor=x": "cursor", "cursor=e30": "cursor", "sort=x": "sort", "reverse=x": "reverse",
		"from=yesterday": "from", "to=2026-01": "to", "from=2026-02-01T00:00:00Z&to=2026-01-01T00:00:00Z": "from", "outcome=bad": "outcome",
		"tag.=x": "tag.", "sever=x": "sever", "server=a&server=b": "server", "min_ms=NaN": "min_ms", "format=xml": "format", "q=%zz": "the query",
		"q=" + strings.Repeat("x", 501): "q",
	} {
		for route := range listMembers {
			w := ask(store, http.MethodGet, route+"?"+query)
			assert.Equal(t, http.StatusBadRequest, w.Code, "%s?%s", route, query)
			assert.True(t, strings.HasPrefix(rawjson.String(rawjson.Get(w.Body.Bytes(), "error")), name+" "), "%s?%s: %s", route, query, w.Body)
		}
	}
	for request, status := range map[string]int{
		"GET events/absent": 404, "GET sessions/absent": 404, "GET tools/a/b": 404, "GET nothing": 404, "GET export?format=xlsx": 400,
		"POST events": 405, "GET users/u": 405, "DELETE users/u?server=x": 400, "DELETE users/": 404,
		"GET backup?user=u": 400, "GET backup": 501,
	} {
		method, route, _ := strings.Cut(request, " ")
		w := ask(store, method, route)
		assert.Equal(t, status, w.Code, request)
		assert.NotEmpty(t, rawjson.String(rawjson.Get(w.Body.Bytes(), "error")), request)
	}
}

func TestPayloadsKeepTheirBytes(t *testing.T) {
	const parameters = `{"z":9007199254740993,"a":"<\u00e9\ud800>","z":1.50}`
	store := holding(t, `{"id":"a/b?c","event_type":"agentcat:custom","outcome":"forged","parameters":`+parameters+`,"properties":{`+"\n"+`}}`)
	event := get(t, store, "events/"+url.PathEscape("a/b?c"))
	assert.Equal(t, parameters, string(rawjson.Get(event, "parameters")))
	assert.NotContains(t, string(event), "forged")
	line := get(t, store, "export")
	assert.Equal(t, parameters, string(rawjson.Get(line, "parameters")))
	assert.Equal(t, 1, strings.Count(string(line), "\n"))
	assert.Equal(t, string(line), string(get(t, holding(t, string(line)), "export?format=jsonl")), "an export can be taken in again")
}

func readCSV(t *testing.T, file []byte) [][]string {
	text, marked := strings.CutPrefix(string(file), "\ufeff")
	require.True(t, marked, "Excel needs the byte order mark")
	table, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	return table
}

func TestNoCellIsAFormula(t *testing.T) {
	for intent, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "'\t=1", " \u200b=1": "' \u200b=1", "＝1": "'＝1",
		"a,\"b\"\n=c": "a,\"b\"\n=c", "配送 1-1": "配送 1-1", strings.Repeat("😀", 20_000): strings.Repeat("😀", 16_000) + "…",
	} {
		table := readCSV(t, get(t, holding(t, `{"id":"e","user_intent":`+string(rawjson.Quote(intent))+`}`), "export?format=csv"))
		require.Len(t, table, 2)
		assert.Equal(t, want, table[1][slices.Index(table[0], "user_intent")])
	}
	assert.Len(t, readCSV(t, get(t, holding(t), "export?format=csv")), 1, "an empty export has its header")
}

// failing reads bodies only so many times.
type failing struct {
	storage.Store
	left atomic.Int64
}

func (s *failing) Bodies(ctx context.Context, ids []string) (map[string][]byte, error) {
	if s.left.Add(-1) < 0 {
		return nil, errors.New("the database is down")
	}
	return s.Store.Bodies(ctx, ids)
}

func TestExportThatFailsDoesNotLookWhole(t *testing.T) {
	store := &failing{Store: generated(t)}
	w := ask(store, http.MethodGet, "export")
	assert.Equal(t, http.StatusServiceUnavailable, w.Code)
	assert.Contains(t, w.Body.String(), "the database is down")

	store.left.Store(1)
	server := httptest.NewServer(New(explorer.New(store, explorer.Options{})))
	defer server.Close()
	resp, err := http.Get(server.URL + Prefix + "export")
	require.NoError(t, err)
	defer resp.Body.Close()
	part, err := io.ReadAll(resp.Body)
	assert.NotEmpty(t, part, "the first page was sent before the second was read")
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestErasure(t *testing.T) {
	store := holding(t, `{"id":"1","session_id":"s","identify_actor_given_id":"a/b"}`, `{"id":"2","session_id":"s"}`, `{"id":"3"}`)
	w := httptest.NewRecorder()
	New(explorer.New(store, explorer.Options{ReadOnly: true})).ServeHTTP(w, httptest.NewRequest(http.MethodDelete, Prefix+"users/a%2Fb", nil))
	assert.Equal(t, http.StatusForbidden, w.Code)
	assert.Contains(t, w.Body.String(), "read_only")

	assert.Equal(t, "{\"deleted\":2}\n", ask(store, http.MethodDelete, "users/a%2Fb").Body.String())
	assert.Equal(t, "{\"deleted\":0}\n", ask(store, http.MethodDelete, "users/a%2Fb").Body.String())
	assert.Equal(t, "1", string(rawjson.Get(get(t, store, "status"), "events")))
}
