package redact

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/testkit/fake"
)

func redactResponse(t *testing.T, response string) *event.Record {
	r := new(event.Record)
	r.Response = []byte(response)
	require.NoError(t, Default().Event(t.Context(), r))
	again := *r
	require.NoError(t, Default().Event(t.Context(), &again))
	require.Equal(t, *r, again, "a second pass")
	return r
}

func TestEachCredentialIsNamed(t *testing.T) {
	source := fake.New(1)
	aws, github := "AKIA"+source.Text(fake.Upper, 16), "ghp_"+source.Text(fake.Alnum, 36)
	r := redactResponse(t, textBlock(fmt.Sprintf("%s\nGITHUB_TOKEN=%s\nAuthorization: Bearer %s\npostgresql+asyncpg://app:hunter2@db/shop\n%s\nSMTP_PASS=hunter2",
		aws, github, source.JWT(), fake.PrivateKey(source.Text(fake.Alnum, 64)))))
	const at = " at response.content.*.text"
	assert.Equal(t, []string{"secrets" + at}, r.Redactions)
	assert.Equal(t, []string{
		"AWS access key" + at, "GitHub token" + at, "JWT" + at, "database password" + at, "password" + at, "private key" + at,
	}, r.Credentials)

	r = redactResponse(t, `{"token":"`+github+`","secret":"words"}`)
	assert.Equal(t, []string{"key at response.secret", "key at response.token"}, r.Redactions)
	assert.Equal(t, []string{"GitHub token at response.token"}, r.Credentials)
}

func TestASenderCannotPutTextIntoTheListOfCredentials(t *testing.T) {
	r := &event.Record{Credentials: []string{"hunter2 at response", "JWT at dana@example.com", "JWT"}}
	require.NoError(t, Default().Event(t.Context(), r))
	assert.Equal(t, []string{"JWT at *"}, r.Credentials)
}

func TestManyMasksOfOneKindHideNoOther(t *testing.T) {
	source := fake.New(2)
	addresses := listOf(80, func(i int) string { return fmt.Sprintf(`"to%d":%q`, i, source.Email()) })
	r := redactResponse(t, fmt.Sprintf(`{%s,"card":%q,"password":"hunter2","note":%q}`, addresses, source.Card(), source.JWT()))
	assert.Len(t, r.Redactions, event.MaxRedactions)
	assert.Subset(t, r.Redactions, []string{"email at response.to0", "payment_card at response.card", "key at response.password"})
	assert.Equal(t, []string{"JWT at response.note"}, r.Credentials)

	// The card is one only once the address before it is masked.
	r = redactResponse(t, textBlock("ann@example.com"+source.Card()+" and "+source.JWT()))
	assert.Len(t, r.Redactions, 3)
}

func TestAGeneratedValueUnderTheNameOfAKey(t *testing.T) {
	source, redactor := fake.New(3), Default()
	for _, text := range []string{
		"MAILGUN_KEY=§\nPORT=1", "export GITHUB_PAT_WORK='§'", "azure:\n  devops_pat: §", `{"mailgunKey":"§"}`, `[{"name":"MAPS_KEY","value":"§"}]`,
		"- name: MAPS_KEY\n  value: §", "FROM alpine\nENV MAPS_KEY §", "app --maps-key § run", "user,maps_key\nann,§", "User,Maps Key\nann,§",
		"| MAPS_KEY | § |", "MAPS_KEY_2=§", "MAPS_KEY=${MAPS_KEY:-§}", `maps_key: str = "§"`, `os.getenv("MAPS_KEY", "§")`,
		"STRIPE_KEY_LIVE=§", "S3_KEY=§", `{"keyForMaps":"§"}`, "ENV X_KEY §", "git config maps.key §", "GET /?maps_key=§&page=2",
		"process.env.MAPS_KEY || '§'", "<MapsKey>§</MapsKey>", "<key>MAPS_KEY</key><string>§</string>", `[["MAPS_KEY","§"],["PORT","1"]]`,
	} {
		for _, secret := range []string{source.Text(fake.Hex, 32), "7" + source.Text(fake.Alnum, 39), source.UUID()} {
			assert.Equal(t, text, redactResult(t, redactor, strings.Replace(text, "§", secret, 1)), secret)
		}
		for _, value := range []string{"created_at", "settings.profile.title2", "reports/2026/summary-q1.pdf"} {
			kept := strings.Replace(text, "§", value, 1)
			assert.Equal(t, kept, redactResult(t, redactor, kept))
		}
	}
	assert.Equal(t, `QUERY_KEY="password=§"`, redactResult(t, redactor, `QUERY_KEY="password=hunter2"`))
}

func TestSignsInAGeneratedValue(t *testing.T) {
	source, redactor := fake.New(4), Default()
	for _, text := range []string{"STRIPE_KEY_LIVE=§\nPORT=1", "S3_KEY='§'", `{"maps_key":"§"}`, "ENV X_KEY §", "app --maps-key § run"} {
		for _, secret := range []string{"x7!Qp@9z#Lm2$Vb8^Rt4", source.Text(fake.Alnum, 24) + "!@#" + source.Text(fake.Alnum, 8)} {
			assert.Equal(t, text, redactResult(t, redactor, strings.Replace(text, "§", secret, 1)), secret)
		}
	}
}

func TestAShortOrBracketedGeneratedValue(t *testing.T) {
	redactor := Default()
	for _, text := range []string{"MAPS_KEY=§\nPORT=1", "S3_KEY='§'", `{"maps_key":"§"}`, "maps_key: §", "user,maps_key\nann,\"§\""} {
		for _, secret := range []string{"aB3dE9fG2hJ4", "k9(Xq2!mZ,7vL]p0Rt4w", "7x(_p!2r)=q8@c5+w0&z3m#k1", "Q4.v{8Lr|2z<Tn6;y}"} {
			assert.Equal(t, text, redactResult(t, redactor, strings.Replace(text, "§", secret, 1)), secret)
		}
	}
	for _, code := range []string{
		"revokedKey := uint64(0x677815E371C2FD23)", "var result S3Key = UsersS3keysPost(ctx, id)", "metaKey: (&Capabilities{}).toV2(),",
		"MAPS_KEY=oauth2Client", "MAPS_KEY=3f9a1c2b7e4d", "TITLE_KEY=pages[2].h1Title",
	} {
		assert.Equal(t, code, redactResult(t, redactor, code))
	}
}

func TestAPasswordThatItsPlaceMarks(t *testing.T) {
	redactor := Default()
	for _, text := range []string{
		"db.example.com:25060:shop:app:§", "# live\r\nlocalhost:5432:*:app:§\r\n*:*:*:postgres:§\r\n", `echo "db:5432:shop:app:§" > ~/.pgpass`,
		"git config github.token §", "git config --global sendemail.smtpPass '§'", "npm config set -g _authToken §", "ENV DB_PASSWORD §",
		"htpasswd -b users ann §", "sudo htpasswd -c -B -C 12 -b /etc/users ann '§' && ls", "htpasswd -nbB ann § > users",
	} {
		for _, secret := range []string{"swordfish", "Summertime2026!", `pa\:ss4word`} {
			assert.Equal(t, text, redactResult(t, redactor, strings.ReplaceAll(text, "§", secret)), secret)
		}
	}
}

func TestATokenAsTheUserOfAURL(t *testing.T) {
	source := fake.New(5)
	for token, name := range map[string]string{
		"ghp_" + source.Text(fake.Alnum, 36): "GitHub token", source.JWT(): "JWT", source.Text(fake.Hex, 40): "password in a URL",
	} {
		r := redactResponse(t, `{"remote":"https://`+token+`@example.com/a.git"}`)
		assert.JSONEq(t, `{"remote":"https://[redacted:secrets]@example.com/a.git"}`, string(r.Response))
		assert.Equal(t, []string{name + " at response.remote"}, r.Credentials)
	}
}

func TestTheUserAndPasswordOfALogin(t *testing.T) {
	assert.Equal(t, `smtp.login("ann", "§")`, redactResult(t, Default(), `smtp.login("ann", "Summertime2026!")`))
}

func TestOnlyARealSchemaIsTakenForOne(t *testing.T) {
	for _, value := range []string{
		`{"type":"rich_text","rich_text":[{"plain_text":"hunter2"}]}`, `{"type":"title","title":[{"plain_text":"hunter2"}]}`,
		`{"type":"number","number":4711}`, `{"text":"hunter2"}`, `{"type":"string","value":"hunter2"}`,
	} {
		assert.Equal(t, `{"properties":{"Password":"§"}}`, redactResult(t, Default(), `{"properties":{"Password":`+value+`}}`))
	}
	const schema = `{"properties":{"password":{"anyOf":[{"type":"string"},{"type":"null"}],"title":"Password","writeOnly":true,"x-order":2}}}`
	assert.Equal(t, schema, redactResult(t, Default(), schema))
}

func TestVersionsAndMeasuresStayUnderASensitiveKey(t *testing.T) {
	const kept = `{"next-auth":"^4.24.5","time_to_first_token":0.42,"cost_per_token":0.00002,` +
		`"cookie":"~0.6","passport-jwt":"4.x","@auth/core":"workspace:*","jsonwebtoken":"^8.5.1 || ^9.0.0"}`
	assert.Equal(t, kept, string(redactResponse(t, kept).Response))
	assert.Equal(t, `{"password":"[redacted]","token":"[redacted]"}`, string(redactResponse(t, `{"password":"1.2.3","token":123456}`).Response))
}

func TestRowsThatTheToolCutShortKeepTheirStart(t *testing.T) {
	rows := "[" + strings.Repeat(`{"id":7,"to":"dana@example.com"},`, 6<<20/33) + `{"id":7,"to":"da... (truncated)`
	r := redactResponse(t, textBlock(rows))
	assert.Contains(t, string(r.Response), `[{\"id\":7,\"to\":\"[redacted:email]\"},`)
	assert.NotContains(t, string(r.Response), "dana")
}

func TestAPayloadThatIsLeftOutIsTagged(t *testing.T) {
	r := redactResponse(t, `{"a":`)
	assert.Equal(t, map[string]string{event.TagPayloadOmitted: "response"}, r.Tags)
	r.Parameters = []byte("{")
	require.NoError(t, Default().Event(t.Context(), r))
	assert.Equal(t, "request response", r.Tags[event.TagPayloadOmitted])
}

func TestTheResetOfTputHidesNothing(t *testing.T) {
	const text = "\x1b[1mPassword:\x1b(B\x1b[m §"
	assert.Equal(t, text, redactResult(t, Default(), strings.Replace(text, "§", "hunter2", 1)))
}

func TestASensitiveOutputKeepsItsReference(t *testing.T) {
	const output = "output \"host\" {\n  value     = aws_db_instance.main.address\n  sensitive = true\n}"
	assert.Equal(t, output, redactResult(t, Default(), output))
}
