package storetest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

func checkSearch(t *testing.T, store storage.Store) {
	s := newScript("shop")
	s.call("a", `{"item":"ORD48999"}`).because("Refunding the café's espresso ORDER ORD-48213")
	s.call("b", `{"filter":{"city":"Stra\u00dfe 12"},"order":"ORD-7","quantity":48213}`).returns("only in the result")
	s.call("c", `{}`).fails("Заказ не найден")
	s.call("d", `{}`).because("東京都の配送状況を確認する")
	s.call("e", `{"q":"ค้นหาคำสั่งซื้อ 京都から東京へ"}`)
	s.call("f_assign", `{"agent_id":"marta","context":"around"}`).SessionID = "ses_2Xk9"
	s.add("mcp:resources/read", "file:///plans/q3.md")
	s.call("h", `{}`).because(`NEAR( 100% 'or' col\name`)
	Deliver(t, store, s.records)

	for typed, want := range map[string]string{
		"espres": "a", "48999": "a", "ORD-48213": "a", "48213": "ba", "CAFE refund": "a", "ＯＲＤＥＲ": "ba", `"espresso order"`: "a",
		`"order espresso"`: "", "order strasse": "b", "city": "b", "result": "b", "заказ": "c", "東京都": "d", "東京": "ed", "คำสั่ง": "e",
		"f_assign": "f", "2xk9": "f", "marta around": "f", "///plans/q3": "f", "NEAR(": "h", "%": "h", `'or'`: "h", `l\n`: "h",
		"*": "", `' OR 1=1 --`: "", "content": "", " ": "hffedcba",
	} {
		var got strings.Builder
		for _, r := range answer(queries(store).Rows(t.Context(), query.Filter{Query: typed, Server: "shop"}, wholeList))(t).Items {
			got.WriteString((r.Tool + r.Resource)[:1])
		}
		assert.Equal(t, want, got.String(), typed)
	}
	checkSearchAgreesWithAScan(t, store)
}

// plainText is an exported event's texts, as encoding/json reads them, with a fold for the words of this test alone.
func plainText(t *testing.T, exported []byte) string {
	var e struct {
		ID         string `json:"id"`
		Session    string `json:"session_id"`
		Tool       string `json:"resource_name"`
		Server     string `json:"server_name"`
		Version    string `json:"server_version"`
		Intent     string `json:"user_intent"`
		Error      struct{ Message string }
		Parameters struct {
			Request struct {
				Params struct{ Arguments map[string]string }
			}
		}
		Response struct{ Content []struct{ Text string } }
	}
	require.NoError(t, json.Unmarshal(exported, &e))
	return plainFold(strings.Join([]string{
		e.ID, e.Session, e.Tool, e.Server, e.Version, e.Intent, e.Error.Message,
		e.Parameters.Request.Params.Arguments["_"], e.Response.Content[0].Text,
	}, "\x00"))
}

func plainFold(text string) string {
	return strings.NewReplacer("é", "e", "ü", "u", "ã", "a", "\n", " ").Replace(strings.ToLower(text))
}

func callsOfAll(tools []explorer.Tool) (calls int64) {
	for i := range tools {
		calls += tools[i].Calls
	}
	return calls
}

func checkSearchAgreesWithAScan(t *testing.T, store storage.Store) {
	rng, s := rand.New(rand.NewPCG(7, 7)), newScript("scanned")
	words := strings.Fields(`espresso Café Zürich São ORD-48213 ORD48999 48213 東京都 京都 Заказ 주문을 🚚 a/b c:\new <b>& it's timed out`)
	sentence := func() string {
		text := pick(rng, words)
		for range rng.IntN(4) {
			text += pick(rng, []string{" ", " ", "\n", ""}) + pick(rng, words)
		}
		return text
	}
	for range 120 {
		s.now, s.session = s.now.Add(time.Duration(rng.IntN(2)*rng.IntN(20)-1)*time.Second), fmt.Sprint("ses_", rng.IntN(900))
		// encoding/json escapes other characters than the collector does.
		argument, err := json.Marshal(sentence())
		require.NoError(t, err)
		r := s.call(pick(rng, []string{"brew", "ship"}), `{"_":`+string(argument)+`}`).because(sentence())
		if r.returns(sentence()); rng.IntN(4) == 0 {
			r.fails(sentence())
		}
	}
	Deliver(t, store, s.records)

	q, all := queries(store), query.Filter{Server: "scanned"}
	var rows []storage.Row
	var texts []string
	for e, err := range q.Export(t.Context(), all) {
		require.NoError(t, err)
		rows, texts = append(rows, e.Row), append(texts, plainText(t, answer(e.MarshalJSON())(t)))
	}
	// This one has time for nothing but the first step of each page.
	clock := Now
	hurried := explorer.New(store, explorer.Options{Timeout: 5 * time.Minute, Now: func() time.Time {
		clock = clock.Add(time.Hour)
		return clock
	}})
	stops, finds := 0, 0
	for i := range 40 {
		f, terms := all, []string{}
		for range 1 + rng.IntN(2) {
			text := []rune(pick(rng, []string{sentence(), sentence(), pick(rng, rows).Session}))
			start := rng.IntN(len(text))
			term := strings.TrimSpace(string(text[start:min(start+2+rng.IntN(9), len(text))]))
			terms = append(terms, plainFold(term))
			f.Query += ` "` + pick(rng, []string{term, strings.ToUpper(term), plainFold(term)}) + `"`
		}
		f.Tool = pick(rng, []string{"", "", "brew"})
		want := []string{}
		for j, text := range texts {
			lacks := func(term string) bool { return !strings.Contains(text, term) }
			if !slices.ContainsFunc(terms, lacks) && strings.HasPrefix(rows[j].Tool, f.Tool) {
				want = append(want, rows[j].ID)
			}
		}
		finds += min(len(want), 1)
		assert.EqualValues(t, len(want), callsOfAll(answer(q.Tools(t.Context(), f, wholeList))(t).Items), f.Query)

		asked, page, got := q, query.Page{Limit: 30, Reverse: i%2 == 1}, []string{}
		if i < 2 {
			asked = hurried
		}
		for more := true; more; more = page.Cursor != "" {
			list := answer(asked.Events(t.Context(), f, page))(t)
			for _, e := range list.Items {
				require.NotEmpty(t, e.Matches(f.Query), f.Query)
				require.True(t, list.SearchedTo.IsZero() || e.Time.Before(list.SearchedTo) == page.Reverse)
				got = append(got, e.ID)
			}
			if page.Cursor = list.NextCursor; !list.SearchedTo.IsZero() {
				stops++
			}
		}
		if page.Reverse {
			slices.Reverse(got)
		}
		require.Equal(t, want, got, f.Query)
	}
	assert.Greater(t, stops, 10)
	assert.Greater(t, finds, 15)
}
