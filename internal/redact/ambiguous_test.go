package redact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
)

func TestPasswordsThatReadAsCodeOrProseAreMasked(t *testing.T) {
	passwords := strings.Fields(`swordfish Swordfish hunter2 db_secret my.secret local.dev client.secret myPassword SUPER_SECRET secret admin
		testing open access correct-horse-battery Summer2024! blue[42]x`)
	redactor := Default()
	for _, text := range []string{
		// Settings.
		"DB_PASSWORD=§\nPORT=1", "db:\n  password: §\n  host: db1", "password: §,", "  password: §,\n", "password: §;", "db {\n  password = §;\n}",
		"Server=db1; Password = §;", "PASSWORD := §", "password => §", "$password = §", "DB_PASSWORD_USER=§", "SECRET_CLIENT=§",
		// Commands.
		"app --password § to connect", "app --api-key § run", `curl -H "X-Auth-Token:§"`,
		// Logs.
		"Login(user=ann, password=§)", "INFO user=ann, password=§, ip=1", "{user: ann, password: §}", `{"password": §}`,
		"login failed with password: § from db1", "ERROR user ann password: § retrying now", "Exception in connect()\nconfig: password = § user = ann",
		// Messages.
		"password: § for staging", "my password: § use it to log in", "password: § you can change the password later", "password: § + the code",
		"USER: ann\nPASS: §", "We import the data.\n  password = §\n",
	} {
		for _, password := range passwords {
			assert.Equal(t, text, redactResult(t, redactor, strings.Replace(text, "§", password, 1)), password)
		}
	}
}

func TestPasswordsThatReadAsPlaceholdersAreMasked(t *testing.T) {
	redactor := Default()
	for _, text := range []string{"DB_PASSWORD=§", "password: §", `password = "§"`, "app --password §"} {
		for _, password := range []string{"$UPER_SECRET", "$ECRET_KEY", "@secret", "@token"} {
			assert.Equal(t, text, redactResult(t, redactor, strings.Replace(text, "§", password, 1)), password)
		}
		for _, placeholder := range []string{"$SUPER_SECRET", "$DB_PASSWORD", "@password", "@newPassword", "@1"} {
			kept := strings.Replace(text, "§", placeholder, 1)
			assert.Equal(t, kept, redactResult(t, redactor, kept))
		}
	}
}

func TestASchemaLosesTheValuesOfItsSecrets(t *testing.T) {
	const schema = `{"properties":{"api_key":{"type":"string","default":"§","examples":["§","<your key>"],"description":"From the console"},` +
		`"password":{"default":"","const":"§"},"token":{"default":null},"auth_mode":{"default":"oauth"},"city":{"default":"plain text"}}}`
	in := strings.ReplaceAll(schema, "§", "plain text")
	assert.Equal(t, schema, redactResult(t, Default(), in))

	r := &event.Record{OwnTools: []byte(`[{"tool":{"inputSchema":` + in + `}}]`)}
	require.NoError(t, Default().Event(t.Context(), r))
	assert.Contains(t, string(r.OwnTools), strings.ReplaceAll(schema, "§", "[redacted]"))
}

func TestAMaskedKeyIsJudgedAsItIsLeft(t *testing.T) {
	assert.Equal(t, `{"cookie=§":"§"}`, redactResult(t, Default(), `{"cookie=a1;name":"words"}`))
}

func TestSecretsAmongACommandsArgumentsAreMasked(t *testing.T) {
	redactor := Default()
	for _, text := range []string{
		`["git","config","github.token","§"]`, `{"command":"git","args":["config","--global","sendemail.smtpPass","§"]}`,
		`["git","-C","app","config","set","--local","http.password","§"]`, `["npm","config","set","--global","_authToken","§"]`,
		`["htpasswd","-b","-c","/etc/users","ann","§"]`, `{"command":"/usr/bin/htpasswd","args":["-nbB","ann","§"]}`,
	} {
		assert.Equal(t, text, redactResult(t, redactor, strings.Replace(text, "§", "swordfish", 1)))
	}
	for _, kept := range []string{
		`["git","config","user.name","Ann"]`, `["git","config","credential.helper","store"]`, `{"keywords":["config","secret","vault"]}`,
		`["src","config","secrets.json","main.go"]`, `["htpasswd","-c","/etc/users","ann"]`,
	} {
		assert.Equal(t, kept, redactResult(t, redactor, kept))
	}
}
