package agentcatredactprocessor

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/fake"
)

const samplesPerClass = 200

// valueClass is one row of testdata/corpus.md: values of one kind, and the tool results in which they stand, at §.
type valueClass struct {
	name    string
	value   func(fake.Source) string
	results []string
}

// anywhere are results in which nothing but its own form tells what a value is.
var anywhere = []string{
	`{"number":412,"title":"Deploy fails","state":"open","body":"Steps:\n1. Paste § into the form\n2. Retry","comments":3}`,
	`{"ok":true,"messages":[{"ts":"1798761600.000200","user":"U024BE7LH","text":"can you check §? thanks"}]}`,
	`{"columns":["id","value","created"],"rows":[[7,"§","2026-11-01T10:00:00Z"]],"rowCount":1}`,
	"| id | value | status |\n|---|---|---|\n| 7 | § | active |",
	"id,value,total\n7,§,42.50\n",
	"2026-11-01T10:00:00Z WARN worker[311] retry 2/5 for § after 503\n2026-11-01T10:00:02Z INFO done",
	"Traceback (most recent call last):\n  File \"/srv/app/sync.py\", line 88, in run\nValueError: rejected '§'",
	"diff --git a/seed.go b/seed.go\n@@ -3,1 +3,1 @@\n-\tv := \"\"\n+\tv := \"§\"\n",
}

// formats returns the texts of a group, or of all groups.
func formats(group string) (texts []string) {
	for _, f := range fake.Formats {
		if group == "" || f.Group == group {
			texts = append(texts, f.Text)
		}
	}
	return texts
}

func oneOf(texts []string) func(fake.Source) string {
	return func(s fake.Source) string { return s.Pick(texts...) }
}

func text(alphabet string, n int) func(fake.Source) string {
	return func(s fake.Source) string { return s.Text(alphabet, n) }
}

func personName(s fake.Source) string {
	return s.Text(fake.Upper, 1) + s.Text(fake.Lower, 5) + " " + s.Text(fake.Upper, 1) + s.Text(fake.Lower, 7)
}

var sensitiveClasses = []valueClass{
	{"Vendor tokens and JWTs", fake.Source.Token, anywhere},
	{"Private keys", text(fake.Alnum, 64), []string{fake.PrivateKey("§"), `{"type":"service_account","pem":` + quoted(fake.PrivateKey("§")) + `}`}},
	{"Passwords under a JSON key, or in a pair", fake.Source.Password, []string{
		`{"user":"app","password":"§"}`, `{"client":{"id":"web","clientSecret":"§"}}`, `{"env":[{"name":"DB_PASSWORD","value":"§"}]}`,
		`{"headers":[{"value":"§","key":"X-Api-Key"}]}`, `{"command":["mysql","--password","§"]}`,
	}},
	{"Passwords in files, URLs and commands", fake.Source.Password, []string{
		"PORT=8080\nDB_PASSWORD=§\n", "database:\n  user: app\n  password: §\n", "env:\n- name: API_TOKEN\n  value: §\n", "<db><password>§</password></db>",
		"connect postgres://app:§@db.example.com/shop: refused", "Server=db;User Id=sa;Password=§;", "GET /v1/items?api_key=§&page=2 200",
		"> Authorization: Bearer §\n< HTTP/1.1 401", "$ curl -u app:§ https://api.example.com", "Config(user='app', secret='§')",
	}},
	{"Email addresses", fake.Source.Email, anywhere},
	{"Payment cards", func(s fake.Source) string {
		card := s.Card()
		if gap := s.Pick("", " ", "-"); len(card) == 16 {
			return strings.Join([]string{card[:4], card[4:8], card[8:12], card[12:]}, gap)
		}
		return card
	}, anywhere},
	{"Passwords in prose, tables and short options", fake.Source.Password, []string{
		"Your temporary password is §", "| user | password |\n|---|---|\n| app | § |", "$ mysql -uapp -p§ shop", `{"user":"app","pw":"§"}`,
	}},
	{"Passwords in tables", fake.Source.Password, formats(fake.Tables)},
	{"Passwords in SQL", fake.Source.Password, formats(fake.SQL)},
	{"Passwords in YAML, XML, HTML and forms", fake.Source.Password, formats(fake.Markup)},
	{"Passwords under short names and options", fake.Source.Password, formats(fake.Settings)},
	{"Passwords in browser tools", fake.Source.Password, formats(fake.Browser)},
	{"Passwords in source code", fake.Source.Password, formats(fake.Code)},
	{"Values that a document declares secret", fake.Source.Password, formats(fake.Declared)},
	{"Plain words as passwords, in all of those formats", func(s fake.Source) string { return s.Text(fake.Lower, 15) }, formats("")},
	{"Plain words as passwords, in a sentence", text(fake.Lower, 8), []string{"Your temporary password is §", "Log in as ann with § and change it."}},
	{"Cards with other spaces, dots or slashes", func(s fake.Source) string {
		card := fake.WithLuhn("4" + s.Text(fake.Digits, 14))
		return strings.Join([]string{card[:4], card[4:8], card[8:12], card[12:]}, s.Pick("\u00a0", "\u202f", "\u2011", ".", "/"))
	}, anywhere},
	{"Addresses in other scripts", func(s fake.Source) string {
		return s.Pick("山田花子", "张三", "иван", "hanako") + "@" + s.Pick("例え.test", "例子.中国", "пример.рф")
	}, anywhere},
	{"Random keys with no prefix and no key beside them", text(fake.Alnum, 40), anywhere},
	{"Tokens in base64", func(s fake.Source) string { return base64.StdEncoding.EncodeToString([]byte(s.Token())) }, anywhere},
	{"People's names", personName, anywhere},
}

var harmlessClasses = []valueClass{
	{"UUIDs", fake.Source.UUID, anywhere},
	{"Commit hashes", text(fake.Hex, 40), anywhere},
	{"Timestamps in milliseconds or microseconds", func(s fake.Source) string { return "17" + s.Text(fake.Digits, 11+3*s.IntN(2)) }, anywhere},
	{"Random 16-digit order numbers", text(fake.Digits, 16), anywhere},
	{"Paging tokens and token counts", text(fake.Digits, 9), []string{
		`{"items":[],"nextPageToken":"§"}`, `{"NextToken":"§"}`, `{"usage":{"input_tokens":§,"totalTokenCount":12}}`, "GET /v1/items?page_token=§ 200",
	}},
	{"Packages, images and stack frames", func(s fake.Source) string {
		return fmt.Sprintf(s.Pick("left-pad@1.%d.0", "git@example.com:org/app%d.git", "logo@%dx.png", "/srv/auth.js:%d:7", "registry/token-service:v%d"), s.IntN(90))
	}, anywhere},
	{"Harmless values under a name that sounds secret", text(fake.Lower, 12), []string{
		`{"token_url":"https://example.com/§"}`, `{"signature":"func §() error"}`, `{"secretName":"§"}`, "token = §.get()", "Unexpected token: §",
	}},
	{"Source code that handles secrets", oneOf(fake.HarmlessCode), []string{"§"}},
	{"Programs' output that names secrets", oneOf(fake.HarmlessOutput), []string{"§"}},
	{"Prose and manuals about secrets", oneOf(fake.HarmlessProse), []string{"§"}},
	{"Constants and fixtures under a name that sounds secret", text(fake.Lower, 12), []string{`const TOKEN_EOF = "§";`, "auth=§", `{"token":"§"}`, "signature: §"}},
}

// survivors returns how many of the class's values are still there, whole, after redaction with the defaults.
func (c valueClass) survivors(t *testing.T, rig *rig) (kept int) {
	source := fake.New(7)
	for i := range samplesPerClass {
		value := c.value(source)
		result := strings.ReplaceAll(c.results[i%len(c.results)], "§", value)
		if strings.Contains(firstText(rig.pass(t, toolCall("", textResult(result)))), value) {
			kept++
		}
	}
	return kept
}

func TestTheCountsOfTheCorpus(t *testing.T) {
	counts, err := os.ReadFile("testdata/corpus.md")
	require.NoError(t, err)
	rig := newRig(t, "{}")
	var misses, falsePositives strings.Builder
	for _, c := range sensitiveClasses {
		fmt.Fprintf(&misses, "| %s | %d |\n", c.name, c.survivors(t, rig))
	}
	for _, c := range harmlessClasses {
		fmt.Fprintf(&falsePositives, "| %s | %d |\n", c.name, samplesPerClass-c.survivors(t, rig))
	}
	for heading, rows := range map[string]string{"Sensitive value | Missed": misses.String(), "Harmless value | Masked": falsePositives.String()} {
		table := fmt.Sprintf("| %s, of %d |\n|---|---|\n%s\n", heading, samplesPerClass, rows)
		assert.Containsf(t, string(counts), table, "testdata/corpus.md must have this table:\n%s", table)
	}
}
