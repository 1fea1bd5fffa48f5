package search

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// asASCII writes a JSON string as Python does by default.
func asASCII(text string) string {
	var quoted strings.Builder
	for _, unit := range utf16.Encode([]rune(string(rawjson.Quote(text)))) {
		if unit < utf8.RuneSelf {
			quoted.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&quoted, `\u%04x`, unit)
		}
	}
	return quoted.String()
}

// bodiesWith returns an event for each way in which a result can spell a text.
func bodiesWith(text string) (bodies [][]byte) {
	for _, quoted := range []string{string(rawjson.Quote(text)), asASCII(text), strings.ReplaceAll(asASCII(text), "/", `\/`)} {
		for _, result := range []string{
			`{"content":[{"type":"text","text":` + quoted + `}]}`,
			`{"structuredContent":{"_":[` + quoted + `]}}`,
			`{"content":[{"type":"text","text":` + string(rawjson.Quote(`[{"_": `+quoted+`}]`)) + `}]}`,
		} {
			bodies = append(bodies, []byte(`{"event_type":"mcp:tools/call","response":`+result+`}`))
		}
	}
	return bodies
}

// found returns what is marked in an event. It checks that the three ways to look for a query agree.
func found(t *testing.T, query string, body []byte) string {
	q := Parse(query)
	finds, inText := q.NewScanner().Finds(body), true
	for _, term := range q.Terms() {
		inText = inText && strings.Contains(Text(body), term)
	}
	require.Equal(t, inText, finds, "%q in %s", query, body)
	if !finds {
		return ""
	}
	var marked []string
	for _, m := range q.Matches(body) {
		marked = append(marked, m.Text)
	}
	require.NotEmpty(t, marked, "%q in %s", query, body)
	return strings.Join(marked, "|")
}

func TestWhatIsFoundAndMarked(t *testing.T) {
	for _, c := range []struct{ text, query, want string }{
		{"Two espressos", "espres", "espres"},
		{"ORD48999", "48999", "48999"},
		{"ORD-7, quantity 48213", "ORD-48213", ""},
		{"京都から東京へ", "東京都", ""},
		{"東京都港区", "東京都", "東京都"},
		{"CAFÉ in São Paulo", "cafe SAO", "CAFÉ|São"},
		{"Cafe\u0301 noir", "café", "Cafe\u0301"},
		{"Große Straße", "STRASSE", "Straße"},
		{"ΟΔΟΣ", "οδός", "ΟΔΟΣ"},
		{"İSTANBUL, Łódź", "istanbul lodz", "İSTANBUL|Łódź"},
		{"ＯＲＤ－７ ｶﾞｽ", "ord-7 ガス", "ＯＲＤ－７ ｶﾞｽ"},
		{"\u1112\u1161\u11ab\u1100\u1173\u11af", "한", "\u1112\u1161\u11ab"},
		{"한글", "하", ""},
		{"الطَّلَب", "الطلب", "الطَّلَب"},
		{"on its way 🚚", "🚚", "🚚"},
		{"it’s late", "it's", "it’s"},
		{"The call timed\n  out", `"timed out"`, "timed out"},
		{"out, as it timed", `“timed out”`, ""},
		{"out, as it timed", `timed out`, "out|timed"},
		{"out, as it timed", `timed out late`, ""},
		{"it timed out", `"timed ou`, "timed ou"},
		{`C:\new\table.txt`, `c:\new\t`, `C:\new\t`},
		{"file:///srv/a.md", "///srv/a", "///srv/a"},
		{"100% of a_b <i>", "% _b <I>", "%|_b <i>"},
		{`C:\users\ute`, `\USERS\u`, `\users\u`},
		{"anything", `""`, ""},
	} {
		for _, body := range bodiesWith(c.text) {
			assert.Equal(t, c.want, found(t, c.query, body), "%q in %s", c.query, body)
		}
	}
	assert.Nil(t, Parse(" \t"))
}

func TestWhereASearchLooks(t *testing.T) {
	body := []byte(`{"id":"evt_41","session_id":"ses_2abc","event_type":"mcp:tools/call","timestamp":"2026-03-02T09:00:00Z","duration":777,
		"resource_name":"assign_ticket","user_intent":"Handing it over","server_name":"helpdesk","client_name":"cursor",
		"identify_actor_name":"Dana","tags":{"env":"staging","agentcat_session_id_source":"supplied"},
		"parameters":{"request":{"method":"tools/call","params":{"name":"assign_ticket","_meta":{"progressToken":"p55"},
			"arguments":{"agent_id":"marta","context":3,"type":"urgent"}}},"extra":{"headers":{"accept-encoding":"gzip"}}},
		"error":{"message":"Queue is closed","platform":"javascript"},
		"response":{"isError":true,"content":[{"type":"image","mimeType":"image/png","data":"QUJDREVG"},
			{"type":"resource","resource":{"uri":"tickets://9","text":"Printer jams"}}],"structuredContent":{"waiting":12}}}`)
	for query, want := range map[string]Field{
		"handing": Intent, "closed": Error, "marta": Arguments, "context": Arguments, "urgent": Arguments, `"agent_id":"marta"`: Arguments,
		"jams": Result, "tickets://9": Result, "waiting": Result, "assign": "name", "2abc": "session", "evt_41": "id", "helpdesk": "server",
		"cursor": "client", "dana": "user", "staging": "tag",
		"gzip": "", "p55": "", "image": "", "QUJD": "", "iserror": "", "supplied": "", "javascript": "", "777": "", "2026": "", "call": "",
	} {
		if marked := found(t, query, body); assert.Equal(t, want != "", marked != "", query) && marked != "" {
			assert.Equal(t, want, Parse(query).Matches(body)[0].Field, query)
		}
	}
	read := []byte(`{"event_type":"mcp:resources/read","parameters":{"request":{"params":{"uri":"notes://plans/7"}}}}`)
	assert.Equal(t, []Match{{Arguments, "notes://", "plans", "/7"}}, Parse("plans").Matches(read))
}

func TestAMatchHasItsContext(t *testing.T) {
	body := bodiesWith(strings.Repeat("é", 5000) + " Needle " + strings.Repeat("ß", 5000))[0]
	want := Match{Result, "…" + strings.Repeat("é", 15) + " ", "Needle", " " + strings.Repeat("ß", 79) + "…"}
	assert.Equal(t, []Match{want}, Parse("needle").Matches(body))
}

func FuzzATextFindsItself(f *testing.F) {
	f.Add("Große `\\new` ｶﾞ é\u0301 {\"a\": 1}", "É")
	f.Fuzz(func(t *testing.T, text, query string) {
		if !utf8.ValidString(text) || Parse(query) == nil {
			return
		}
		for _, body := range bodiesWith(text) {
			require.True(t, json.Valid(body))
			found(t, query, body)
		}
		if word := "x" + text + "x"; !strings.ContainsAny(word, `"“”„`) {
			require.NotEmpty(t, found(t, word, bodiesWith(word)[0]))
		}
	})
}
