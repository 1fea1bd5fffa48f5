package agentcatredactprocessor

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/fake"
)

type generator struct{ fake.Source }

func (g generator) prose() string {
	words := make([]string, 1+g.IntN(6))
	for i := range words {
		words[i] = g.Pick("order", "late", "naïve", "注文", "😀", `"quoted"`, `C:\temp`, "100%", "a=b", "note:", "<b>", "[1]", "{", "\n", "token", "basic",
			g.UUID(), g.Text(fake.Hex, 40), "17"+g.Text(fake.Digits, 11), "https://example.com/a?pageToken=x", testSession)
	}
	return strings.Join(words, " ")
}

func (g generator) key() string {
	return quoted(g.Pick("id", "name", "rows", "type", "text", "properties", "pageToken", "max_tokens", "a.b", "é", ""))
}

// clean returns JSON without secrets, spelled in any way that JSON allows.
func (g generator) clean(depth int) string {
	switch n := g.IntN(7); {
	case depth > 0 && n == 0:
		return "[" + g.clean(depth-1) + g.Pick(",", " ,\n\t") + g.clean(depth-1) + "]"
	case depth > 0 && n < 3:
		return "{" + g.key() + g.Pick(":", " : ") + g.clean(depth-1) + "," + g.key() + ":" + g.clean(depth-1) + "}"
	case depth > 0 && n == 3:
		return g.spell(g.clean(depth - 1))
	case n == 4:
		return g.Pick("null", "true", "9007199254740993", "1.0", "-0", "1E+400", "{}", "[ ]", `"\ud83d..."`, `"\/"`)
	}
	return g.spell(g.prose())
}

// spell returns a JSON string with none, some or all of its ASCII escaped.
func (g generator) spell(text string) string {
	share, spelled := g.IntN(3)*g.IntN(3), []byte{'"'}
	for _, r := range text {
		if r < 0x80 && g.IntN(4) < share {
			spelled = fmt.Appendf(spelled, `\u%04x`, r)
		} else {
			spelled = append(spelled, strings.TrimSuffix(quoted(string(r))[1:], `"`)...)
		}
	}
	return string(spelled) + `"`
}

// secret returns a text that holds a secret, and the part of it that must vanish.
func (g generator) secret() (text, secret string) {
	password := g.Text(fake.Upper, 1) + g.Text(fake.Alnum, 18) + g.Text(fake.Digits, 1)
	switch g.IntN(8) {
	case 0:
		secret = g.Email()
	case 1:
		secret = g.Card()
	case 2:
		return fake.PrivateKey(password), password
	case 3:
		secret = base64.StdEncoding.EncodeToString([]byte("dana:" + password))
		return "Basic " + secret, secret
	case 4, 5:
		return fmt.Sprintf(g.Pick("password=%s", "api_key: %s", "Bearer %s", "db://app:%s@host/a", "/a?b=1&token=%s&c", "'secret': '%s'"), password), password
	default:
		secret = g.Token()
	}
	return secret, secret
}

// plant returns a text with a secret somewhere in it.
func (g generator) plant() (text, secret string) {
	text, secret = g.secret()
	if g.IntN(5) == 0 {
		text = "?next=" + strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	}
	return g.Pick("", g.prose()+" ") + text + g.Pick("", " "+g.prose()), secret
}

// bury returns JSON with a secret at that depth.
func (g generator) bury(depth int) (value, secret string) {
	if depth == 0 {
		text, secret := g.plant()
		switch password := g.Text(fake.Alnum, 20); g.IntN(6) {
		case 0:
			return "{" + g.spell(g.Pick("password", "X-Api-Key", "clientSecret")) + ":" + g.spell(password) + "}", password
		case 1:
			return `{"value":[` + g.spell(password) + `],"name":"Authorization"}`, password
		case 2:
			return "{" + g.spell(text) + ":1}", secret
		case 3:
			secret = g.Card()
			return "[" + secret + "]", secret
		}
		return g.spell(text), secret
	}
	value, secret = g.bury(depth - 1)
	switch g.IntN(4) {
	case 0:
		return "[" + g.clean(2) + "," + value + "]", secret
	case 1:
		return g.spell(value), secret
	}
	return "{" + g.key() + ":" + value + "," + g.key() + ":" + g.clean(2) + "}", secret
}

func (g generator) event() *event.Record {
	r := toolCall(g.clean(4), `{"content":[{"type":"text","text":`+g.spell(g.clean(3))+`}],"structuredContent":`+g.clean(3)+`}`)
	r.UserIntent, r.Error, r.Properties, r.Extra = g.prose(), []byte(g.clean(2)), []byte(g.clean(2)), []byte(`{"more":`+g.clean(2)+`}`)
	r.Tags = map[string]string{"env": g.UUID()}
	return r
}

var spelling = regexp.MustCompile(`\\\\|\\u[0-9a-f]{4}|%[0-9A-F]{2}`)

// unspell undoes every layer of escapes, so that no spelling can hide a secret from the test.
func unspell(text string) string {
	for before := ""; before != text; {
		before = text
		text = spelling.ReplaceAllStringFunc(text, func(escape string) string {
			if escape == `\\` {
				return `\`
			}
			code, _ := strconv.ParseUint(strings.TrimLeft(escape, `\u%`), 16, 16)
			return string(rune(code))
		})
	}
	return text
}

func TestPlantedSecretsNeverLeave(t *testing.T) {
	rigs := []*rig{newRig(t, "{}"), newRig(t, "{hash_key: k, limits: {max_string_size: 200, max_event_size: 2048, max_depth: 6}}")}
	for seed := range uint64(1500) {
		g := generator{fake.New(seed)}
		r := g.event()
		value, secret := g.bury(g.IntN(5))
		switch text, inText := g.plant(); g.IntN(10) {
		case 0:
			*[]*string{&r.UserIntent, &r.RequestID, &r.TransportSession, &r.SessionID, &r.TraceState}[g.IntN(5)], secret = text, inText
		case 1:
			r.Tags["note"], secret = text, inText
		case 2:
			r.EventType, r.ResourceName, secret = "mcp:resources/read", text, inText
		case 3:
			r.Error = []byte(`{"message":"failed","stack":` + value + `}`)
		case 4:
			r.Properties = []byte(value)
		case 5:
			r.Extra = []byte(`{"more":` + value + `}`)
		case 6, 7:
			r.Response = []byte(textResult(value))
		default:
			r.Parameters = []byte(value)
		}
		logs := eventlog.ToLogs(r)
		require.Contains(t, unspell(fmt.Sprint(firstRecord(logs).Attributes().AsRaw())), secret, "seed %d: the test cannot see its own secret", seed)

		logs = rigs[seed%2].passLogs(t, logs)
		require.Positive(t, wireSize(t, firstEvent(logs)), "seed %d", seed)
		out := unspell(fmt.Sprint(firstRecord(logs).Attributes().AsRaw(), firstRecord(logs).Body().Str()))
		for _, part := range []string{secret[:min(len(secret), 14)], secret[len(secret)/2-7:][:14]} {
			require.NotContains(t, out, part, "seed %d", seed)
		}
	}
}

func TestCleanEventsKeepTheirBytes(t *testing.T) {
	rig := newRig(t, `{detectors: [secrets, email, payment_card, iban, us_ssn, phone, ip_address], patterns: ['api_key_\w+'],
  rules: [{mask: [arguments.absent], remove: [result.absent]}]}`)
	for seed := range uint64(1000) {
		logs := eventlog.ToLogs(generator{fake.New(seed)}.event())
		out := rig.passOnce(t, logs)
		firstRecord(logs).Attributes().PutBool(eventlog.AttrRedacted, true)
		require.Equal(t, dump(t, logs), dump(t, out), "seed %d", seed)
	}
}

// soup is text made of what the scanner reacts to, in no sensible order.
func (g generator) soup() string {
	var text strings.Builder
	for range g.IntN(22) {
		text.WriteString(g.Pick("password", "token", "cookie", "Authorization", "value", "name", "Bearer ", "id ", "data:;base64,", "a", "b1", "0", "é",
			"=", ":", ": ", `"`, `"`, "'", "{", "}", "[", "]", ",", ";", "&", "?", " ", " ", "\n", `\`, `\"`, "%22", "%3D", "://", "@", "-", "--", ".", "...",
			"<", ">", "</", `{"a":`, `"b":`, `{"c":`, `"c":`, "x.co", "192.0.2.1", "[redacted]", "[redacted:secrets]", testEmail, testCard, testSession))
	}
	return text.String()
}

func (g generator) soupJSON(depth int) string {
	key := func() string {
		return quoted(g.Pick("a", "b", "c", "name", "value", "properties", "token", "type", "text", "content", g.soup()))
	}
	switch n := g.IntN(6); {
	case depth > 0 && n < 2:
		return "{" + key() + ":" + g.soupJSON(depth-1) + "," + key() + ":" + g.soupJSON(depth-1) + "}"
	case depth > 0 && n == 2:
		return listOf(g.soupJSON(depth-1), 1+g.IntN(6))
	case depth > 0 && n == 3:
		return quoted(g.soupJSON(depth - 1))
	}
	return quoted(g.soup())
}

func TestASecondPassChangesNothing(t *testing.T) {
	const limits = "limits: {max_string_size: 80, max_event_size: 1024, max_depth: 4, max_items: 4}"
	rigs := []*rig{
		newRig(t, "{"+limits+"}"),
		newRig(t, `{hash_key: k, detectors: [secrets, email, payment_card, phone, ip_address], patterns: ['id \w+'], `+limits+"}"),
		newRig(t, "{hash_key: k, rules: [{mask: [arguments.a.b, 'result.*.*'], remove: [result.c, arguments.0]}], "+limits+"}"),
		newRig(t, "{hash_key: k, rules: [{mask: [result, 'arguments.*', user_intent]}], "+limits+"}"),
	}
	for seed := range uint64(4000) {
		g := generator{fake.New(seed)}
		value := g.soupJSON(3)
		r := toolCall(value, g.Pick(value, textResult(value), textResult(g.soup())))
		r.UserIntent, r.Tags = g.soup(), map[string]string{"a": g.soup()}
		out := rigs[seed%4].pass(t, r)
		require.NotNil(t, out, "seed %d", seed)
		require.LessOrEqual(t, wireSize(t, out), 1024, "seed %d", seed)
	}
}

// FuzzEvent checks that any payload comes out as valid JSON within the limits, which a second pass leaves alone.
func FuzzEvent(f *testing.F) {
	for seed := range uint64(50) {
		value, _ := generator{fake.New(seed)}.bury(int(seed % 3))
		f.Add(value)
	}
	f.Add(`{"content":[{"type":"image"},{"type":"text","text":"{\"a\":{\"b\":1},\"c\":2"}]}`)
	rig := newRig(f, `{hash_key: k, patterns: ['id \w+'], limits: {max_string_size: 100, max_event_size: 1024, max_depth: 5, max_items: 4},
  rules: [{mask: [arguments.a.b], remove: [result.c]}]}`)
	f.Fuzz(func(t *testing.T, value string) {
		r := toolCall(value, value)
		r.UserIntent, r.Properties = value, rawjson.Quote(value)
		out := rig.pass(t, r)
		require.NotNil(t, out)
		require.LessOrEqual(t, wireSize(t, out), 1024)
	})
}

// A pattern is ruled out by its literals, which a string may spell in other ways.
func TestPatternsSeeEachSpellingInJSON(t *testing.T) {
	rig := newRig(t, `{detectors: [], patterns: ['EMP-\d+']}`)
	const others = `"a":"b","c":"d","e":"f","g":"h"`
	for _, spelled := range []string{`\u0045MP-71234`, `%45MP-71234`, `ＥＭＰ-71234`, "EMP\u201171234", base64.StdEncoding.EncodeToString([]byte("see EMP-71234"))} {
		for _, in := range []string{`{` + others + `,"id":"` + spelled + `"}`, `{` + others + `,"` + spelled + `":1}`} {
			want := strings.Replace(in, spelled, "[redacted]", 1)
			out := rig.pass(t, toolCall(in, textResult(in)))
			require.Equal(t, []string{want, want}, []string{argumentsOf(out), firstText(out)})
		}
	}
}
