package redact

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/payload"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
	"github.com/otelcol-agentcat/collector/internal/testkit/fake"
)

var anyMask = regexp.MustCompile(`\[redacted[a-z_:]*\]`)

// redactResult returns what is left of a tool's text, with § for each mask. It checks that a second pass changes nothing.
func redactResult(t testing.TB, redactor *Redactor, text string) string {
	r := new(event.Record)
	r.Response = []byte(`{"content":[{"type":"text","text":` + string(rawjson.Quote(text)) + `}]}`)
	require.NoError(t, redactor.Event(t.Context(), r), text)
	again := *r
	require.NoError(t, redactor.Event(t.Context(), &again), text)
	require.Equal(t, string(r.Response), string(again.Response), "a second pass")
	blocks, _ := rawjson.ParseArray(rawjson.Get(r.Response, "content"))
	require.Len(t, blocks, 1)
	return anyMask.ReplaceAllString(rawjson.String(rawjson.Get(blocks[0], "text")), "§")
}

// Every secret is as long as the aligned tables expect.
func plantedSecrets(source fake.Source) []string {
	return []string{source.Password(), source.Password(), "correcthorsetea", "Summertime2026!", "L6L81MP_559SD5G", "7" + source.Text(fake.Hex, 13) + "a"}
}

func TestOnlyTheSecretOfEachFormatIsMasked(t *testing.T) {
	source, redactor := fake.New(1), Default()
	for _, format := range fake.Formats {
		for _, secret := range plantedSecrets(source) {
			assert.Equal(t, format.Text, redactResult(t, redactor, format.With(secret)), "%s with %s", format.Name, secret)
		}
	}
}

func TestHarmlessTextIsKept(t *testing.T) {
	redactor := Default()
	for _, text := range slices.Concat(fake.HarmlessCode, fake.HarmlessOutput, fake.HarmlessProse) {
		assert.Equal(t, text, redactResult(t, redactor, text))
	}
}

func TestNeighboursHideNoSecret(t *testing.T) {
	source, redactor := fake.New(5), Default()
	neighbours := corpusTexts(source)
	for _, format := range fake.Formats {
		for range 20 {
			secret := source.Password()
			text := source.Pick(neighbours...) + "\n\n" + strings.TrimPrefix(format.With(secret), "\ufeff") + "\n\n" + source.Pick(neighbours...)
			if !assert.NotContains(t, redactResult(t, redactor, text), secret, format.Name) {
				break
			}
		}
	}
}

func TestCuttingAFormatLeavesNoSecretAndSettles(t *testing.T) {
	source := fake.New(6)
	for limit := payload.MinString; limit < 120; limit += 3 {
		options := DefaultOptions()
		options.Limits.String, options.Scan.HashKey = limit, []byte("k")[:limit%2]
		redactor := New(options)
		for _, format := range fake.Formats {
			secret := source.Password()
			assert.NotContains(t, redactResult(t, redactor, format.With(secret)), secret[:6], format.Name)
		}
	}
}

func TestBase64OfEachFormatIsMaskedWhole(t *testing.T) {
	source, redactor := fake.New(2), Default()
	for i, format := range fake.Formats {
		if strings.Contains(format.Text, `{"`) || strings.Contains(format.Text, "{'") || strings.HasPrefix(format.Text, "[[") ||
			strings.Contains(format.Text, "[(") {
			continue // decoded text is read as text, where only keys label a value
		}
		encoded := []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding}[i%2].EncodeToString([]byte(format.With(source.Password())))
		assert.Equal(t, "body: § (ok)", redactResult(t, redactor, "body: "+encoded+" (ok)"), format.Name)
	}
}

func TestJSONKeysFollowAgentCatsRule(t *testing.T) {
	const described = `{"token_url":"https://example.com/token","signature":"func f() error","secretName":"db-login"}`
	r := new(event.Record)
	r.Parameters = []byte(described)
	require.NoError(t, Default().Event(t.Context(), r))
	assert.Equal(t, `{"token_url":"[redacted]","signature":"[redacted]","secretName":"[redacted]"}`, string(r.Parameters))

	assert.Equal(t, described, redactResult(t, Default(), described), "in a text")
	assert.Equal(t, `{"reset_token_url":"§","signature":"§","secret_id":"§","passwordField":"§"}`, redactResult(t, Default(),
		`{"reset_token_url":"https://example.com/r/x7Kq2mZp9","signature":"9f2c41ab","secret_id":"6a174c20-f6de-4a53-b3a4","passwordField":"swordfish"}`))
}

func TestSensitiveKeysTuneEveryReader(t *testing.T) {
	options := DefaultOptions()
	options.Scan.AddKeys, options.Scan.AllowKeys = []string{"salary"}, []string{"token", "db_pass"}
	redactor := New(options)
	for _, text := range []string{
		"name,salary,token\nann,§,abc123", `{"columns":["salary","token"],"rows":[["§","abc123"]]}`, "INSERT INTO p (salary, token) VALUES ('§', 'abc123')",
		"DB_PASS=abc123 SALARY=§", "<salary unit='k'>§</salary>",
	} {
		assert.Equal(t, text, redactResult(t, redactor, strings.ReplaceAll(text, "§", "95")))
	}
}

func TestTablesWithinTablesAreRefused(t *testing.T) {
	r := new(event.Record)
	r.Response = []byte(strings.Repeat(`{"columns":["id","password"],"rows":[[`, 500) + "1" + strings.Repeat(`,"hunter2"]]}`, 500))
	require.NoError(t, Default().Event(t.Context(), r))
	assert.Nil(t, r.Response)
}

// mutated returns the text after a few cuts, repeats and swaps for the bytes that readers react to.
func mutated(source fake.Source, text string) string {
	for range 1 + source.IntN(4) {
		i := source.IntN(len(text) + 1)
		j := min(len(text), i+source.IntN(12))
		switch source.IntN(6) {
		case 0:
			text = text[:j]
		case 1:
			text = text[i:]
		case 2:
			text = text[:j] + text[i:]
		default:
			text = text[:i] + source.Pick("", "\n", "\r\n", "\r", "\t", "  ", ",", ";", "|", "│", `"`, "'", "`", `\`, "(", ")", "[", "]", "{", "}", "<", ">", "</", ":", "=", "-", "$",
				"password", "\u00a0", "\u200b", "１", "山", "@", "[redacted]") + text[min(j, i+source.IntN(3)):]
		}
	}
	return text
}

func corpusTexts(source fake.Source) []string {
	texts := slices.Concat(fake.HarmlessCode, fake.HarmlessOutput, fake.HarmlessProse)
	for _, format := range fake.Formats {
		texts = append(texts, format.With(source.Password()))
	}
	return texts
}

// This is the seeded run of FuzzReaders. A panic in a reader would drop the event, which fails it.
func TestReadersTakeDamagedText(t *testing.T) {
	source, redactor := fake.New(3), Default()
	for _, text := range corpusTexts(source) {
		for range 60 {
			redactResult(t, redactor, mutated(source, text))
		}
	}
}

func FuzzReaders(f *testing.F) {
	for _, text := range corpusTexts(fake.New(4)) {
		f.Add(text)
	}
	redactor := Default()
	f.Fuzz(func(t *testing.T, text string) { redactResult(t, redactor, text) })
}

func TestTheMarkOfACutListIsNoSecret(t *testing.T) {
	r := new(event.Record)
	r.Parameters = []byte("[" + strings.Repeat(`"a",`, 99) + `"--password","hunter2"]`)
	require.NoError(t, Default().Event(t.Context(), r))
	assert.True(t, strings.HasSuffix(string(r.Parameters), `"--password","[MaxProperties ~]"]`), "%s", r.Parameters)
}

func TestRareFormsOfAPassword(t *testing.T) {
	redactor := Default()
	for _, text := range []string{
		"masterauth §\nport 6379", "ALTER ROLE app PASSWORD $$§$$;", "ALTER ROLE app PASSWORD\n  '§';", "Secret,Value\ndb_password,§",
		"CREATE USER app IDENTIFIED WITH 'caching_sha2_password' BY '§'", "USE_PASSWORD=§", "| **password** | **§** |", "\ufeffpassword,user\n§,ann",
		`page.getByLabel('Security code').fill('§')`, `textbox "One-time code" focusable value="§" required`, "mysql -h db \\\r\n  -p§ shop",
		"CREATE TABLE a (id int, password text);\nINSERT INTO a VALUES (1,'§');\nCREATE TABLE b (id int, note text);\nINSERT INTO b VALUES (1,'kept4now');",
		"INSERT INTO u ( -- who\n  name, password) VALUES ('ann', '§')", "Cookie: §\nAccept: */*", "mysql -h db \\ \n  -p§ shop",
	} {
		for _, secret := range []string{"Summertime2026", "x7Qp9zLm2Vb8"} {
			assert.Equal(t, text, redactResult(t, redactor, strings.ReplaceAll(text, "§", secret)), secret)
		}
	}
	for _, text := range []string{
		`"client-auth:scope-selection"`, "CREATE USER app IDENTIFIED BY RANDOM PASSWORD", `<input type="submit" id="password" value="Change">`,
		"function check(password: Secret) {", "fn check(password: Secret) -> bool", "secret = this.#secret", "token = req!.token",
	} {
		assert.Equal(t, text, redactResult(t, redactor, text))
	}
}

func TestAValueOfManyPartsIsMaskedToItsEnd(t *testing.T) {
	redactor, line := Default(), strings.Repeat("QUJD", 19)
	for text, want := range map[string]string{
		`Cookie: prefs=lang="en"; sid=abc123def`:                        "Cookie: §",
		"a data:image/png;base64," + line + "\r\n" + line + "\nQUJ== b": "a " + scan.BinaryNotice + " b",
		"a data:image/png;base64," + line + "QQ==\nDone":                "a " + scan.BinaryNotice + "\nDone",
	} {
		assert.Equal(t, want, redactResult(t, redactor, text))
	}
}
