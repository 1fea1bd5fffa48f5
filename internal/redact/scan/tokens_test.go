package scan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/fake"
)

// sample returns a token of the format, with extra more characters in its last run than it needs.
func (f *tokenFormat) sample(source fake.Source, extra int) string {
	var token strings.Builder
	for i, part := range append([]tokenPart{f.lead}, f.parts...) {
		if token.WriteString(part.literal); part.alphabet == nil {
			continue
		}
		alphabet := strings.Map(func(r rune) rune {
			if part.alphabet[r] {
				return r
			}
			return -1
		}, alnumChars)
		if i == len(f.parts) {
			part.least += extra
		}
		token.WriteString(source.Text(alphabet, part.least))
	}
	return token.String()
}

func TestEveryRowOfTheTable(t *testing.T) {
	require.Empty(t, tokenErrors)
	require.GreaterOrEqual(t, len(tokenTable), 150)
	source, s := fake.New(3), New(Options{Detectors: []Kind{Secrets}})
	for n, row := range tokenTable {
		require.NotContains(t, row.name, " at ", "that word parts a name from its path")
		for prefix := range strings.SplitSeq(row.prefixes, " ") {
			f, err := parseToken(prefix + row.shape)
			require.NoError(t, err)
			kept := ""
			if strings.HasSuffix(prefix, "/") {
				kept = f.parts[0].literal
			}
			for _, around := range []string{
				"§", "Use §. Then", `("§")`, "a\n§\nb", "https://example.com/§?a", "\x1b[32m§\x1b[0m", "TOKEN=§",
				`{"a":"b\n§\t"}`, "https://example.com/?a=§&b=1", "?next=%2Fa%3Fb%3D§",
			} {
				text := []byte(strings.Replace(around, "§", f.sample(source, 0), 1))
				edits := s.Edits(text, All)
				if !assert.Len(t, edits, 1, "%q", text) {
					continue
				}
				assert.Equal(t, row.name, edits[0].Credential.String(), "%q", text)
				if around != "TOKEN=§" {
					assert.Equal(t, strings.Replace(around, "§", kept+"[redacted:secrets]", 1), string(Apply(text, edits)))
				}
			}
			if f.parts[len(f.parts)-1].alphabet != nil {
				short := []byte(f.sample(source, -1))
				assert.NotEqual(t, firstVendor+Credential(n), s.CredentialIn(short), "%s is too short", short)
			}
		}
	}
}

func TestARowAtFaultIsNamedAndCostsNoOther(t *testing.T) {
	for _, row := range []tokenRow{
		{"", "", ""}, {"", "x", "{hex 9}"}, {"", "", "{hex 9}"}, {"", "ab_", "{hexx 9}"}, {"", "ab_", "{hex}"}, {"", "ab_", "{hex 9+}-{hex 9}"},
	} {
		index, errs := indexTokens([]tokenRow{row, {"good", "ab_", "{hex 9}"}})
		assert.Len(t, errs, 1, row)
		assert.Len(t, index.formats(), 1, row)
	}
}

func TestSecretsInAddresses(t *testing.T) {
	source, s := fake.New(4), New(Options{Detectors: everyDetector})
	alnum := func(n int) string { return source.Text(fake.Alnum, n) }
	for around, secret := range map[string]string{
		"https://api.telegram.org/bot§/getMe":           source.Text(fake.Digits, 10) + ":AA" + alnum(20) + "-" + alnum(12),
		"https://hooks.slack.com/services/§":            "T024BE7LD/B07Q1LMNOP2/" + alnum(24),
		"https://discord.com/api/webhooks/§?wait=true":  source.Text(fake.Digits, 19) + "/" + alnum(30) + "_" + alnum(37),
		"https://acme.webhook.office.com/webhookb2/§":   source.UUID() + "@" + source.UUID() + "/IncomingWebhook/" + source.Text(fake.Hex, 32) + "/" + source.UUID(),
		"https://app.example/api/run?code=§&name=a":     alnum(54) + "==",
		"https://maps.example/find?q=oslo&key=§&lang=a": alnum(32),
	} {
		assert.Equal(t, strings.Replace(around, "§", "[redacted:secrets]", 1), redact(s, strings.Replace(around, "§", secret, 1)))
	}
}
