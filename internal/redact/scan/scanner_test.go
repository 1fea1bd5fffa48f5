package scan

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/fake"
)

var everyDetector = []Kind{Secrets, Email, PaymentCard, IBAN, USSSN, Phone, IPAddress}

func redact(s *Scanner, text string) string {
	return string(Apply([]byte(text), s.Edits([]byte(text), All)))
}

func expressions(sources ...string) (compiled []*Expression) {
	for _, source := range sources {
		compiled = append(compiled, mustCompile(source))
	}
	return compiled
}

func inPieces(text string, size int, gap string) string {
	return string(bytes.Join(slices.Collect(slices.Chunk([]byte(text), size)), []byte(gap)))
}

func grouped(number, gap string) string { return inPieces(number, 4, gap) }

func wrapped(encoded string) string { return inPieces(encoded, 76, "\r\n") }

func fullWidth(text string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return r - '0' + '０'
		}
		return r
	}, text)
}

// caught holds texts by detector. What stands between « and » must be masked, and nothing else.
func caught() map[Kind][]string {
	source := fake.New(1)
	token, body := "ghp_"+source.Text(fake.Alnum, 36), source.Text(fake.Alnum, 64)
	key := fake.PrivateKey(body + "\n" + body)
	opening, _, _ := strings.Cut(key, "\n")
	jwt := source.JWT()
	card := fake.WithLuhn("453201511283036")
	secrets := []string{
		"xxxx«" + token + "»", `line\n«` + token + `»\n`, "q=a%20«AKIA" + source.Text(fake.Upper, 16) + "»&b",
		`«\u0067` + token[1:] + "»", `«\\u0067` + token[1:] + "»", "«%67" + token[1:] + "»",
		"«" + jwt[:strings.LastIndex(jwt, ".")-4] + "»...",
		"https://hooks.slack.com/services/«T000/B000/" + body[:24] + "» is down",
		"key:\n«" + key + "»\ndone", "«" + strings.ReplaceAll(key, "\n", `\n`) + "»", "«" + opening + "\n" + body + "»...",
		"«" + strings.ReplaceAll(key, "\n", "\n> ") + "»", "«" + opening + "\nProc-Type: 4,ENCRYPTED\n\n" + body + "»",
		"sent Bearer «abc.def-123», got 401", "bearer «" + body + "==» x",
		"with Basic «" + base64.StdEncoding.EncodeToString([]byte("dana:hunter2")) + "» and",
		"Authorization: Bearer «opaque» next", "Authorization: Token «abc» next", "authorization: «abc» next",
		"Authorization: «Digest username=\"d\", response=\"6629\"»\nHost: a", "Authorization: «Custom " + body + "» next",
		"Cookie: «sid=abc; theme=\"da rk\"; id=7»\nHost: a", "Set-Cookie: «sid=abc; Path=/»; HttpOnly",
		"postgres://app:«hunter2»@db.example.com:5432/x", "redis://:«hunter2»@cache", "amqp://u:«p@ss/1»@mq.example.com/v?x=a",
		"https://u:«1234»@host", "app:«hunter2»@tcp(db:3306)/x", "url=https%3A%2F%2Fu%3A«hunter2»%40host",
		"Server=db;User Id=sa;Password=«my pass»;Trusted=no", "Uid=sa;Pwd=«hunter2»", "AccountName=a;AccountKey=«" + body + "==»;Suffix=b",
		"https://a.example/x?id=7&access_token=«a.b,c»&page=2#top", "https://a.example/x?sv=1&sig=«a%2Bb»", "/x?api%5Fkey=«abc»",
		"password=«hunter2»", "password = «hunter2» and", "DB_PASSWORD=«a&b;c,d!»\nPORT=1", "user=d,password=«x1»,port=2", "(token=«abc»).",
		"login failed, password: «hunter2» was wrong", "password:«hunter2»", "db.password: «x1»", "api.key: «x1»", "Your API key: «x1»", "Private Key = «x1»", "- **API_KEY:** «x1»",
		`export SECRET="«two words»" # x`, `{'password': '«it\'s»', 'a': 1}`, `cut {"a":1,"apiKey":"«abc»`, `{\"password\":\"«abc»\"}`,
		`got {"otp":«123456»,"a":1}`, `{'credentials': «{'user': 'd', 'pass': '}'}», 'a': 1}`, `env["TOKEN"] = "«abc»"`,
		`:secret => "«abc»"`, `password := "«abc»"`, `if password == "«abc»"`, "password=«[redacted]hunter2»", `"password=«abc»"`,
		"- name: DB_PASSWORD\n  value: «hunter2»", `x {"name":"X-Api-Key", "value":"«abc»"}`,
		"mysql --password «hunter2» -h db", "--api-key=«abc» x", `--token "«a b»"`, "curl -u dana:«hunter2» https://a.example",
		"password: «swordfish»", "password = «swordfish»\n[db]", "POSTGRES_PASSWORD: «password»", "password: «swordfish» # default", "password=«Pa(ss)1»",
		"password: «correct horse battery staple»\nport: 1", "password: «swordfish» user: bob", "Config(user=app, password=«my.dog»)", "password: «swordfish»,\n",
		"password: |\n  «two\n\n  lines»\nport: 1", "api_keys:\n  - «k7Qx9zLm2»\n  - staging", "Your temporary password is «x7!Kq2».", "SET password = '«it''s»';",
		"Invalid token: «k7Qx9zLm2»", "AUTH_HEADER=Bearer «abc»", "SECRET_NAME=«hunter2»", "DB_PASS=«/x9Kq»", "id,password\n1,«x1»\n2,«a,b»",
		"«" + base64.StdEncoding.EncodeToString([]byte("password=hunter2")) + "»", "/files/«" + base64.RawURLEncoding.EncodeToString([]byte("?token=hunter2&a")) + "»",
		"«" + wrapped(base64.StdEncoding.EncodeToString([]byte(strings.Repeat("harmless ", 20)+token))) + "»\nnext line",
		"<password>«two words»</password>", "<wsse:Password>«abc»</wsse:Password>",
	}
	for _, token := range source.Tokens() {
		secrets = append(secrets, "«"+token+"»", "Use «"+token+"». Then", `("«`+token+`»")`)
	}
	return map[Kind][]string{
		Secrets: secrets,
		Email: {
			"«dana@example.com»", "Ask «dana.x+y@mail.example.co.uk».", "Dana <«d@example.com»>", "mailto:«d@example.com»?subject=x",
			"'«o'brien@example.com»'", "«jürgen@büro.example»", "请联系«d@example.com»谢谢", "?to=«dana%40example.com»&x", `a\n«d@example.com»`,
			`«dana\u0040example.com»`, "«a@example.com»,«b@example.com»",
			"«山田花子@example.org»", "«hanako@例え.test»", "連絡先は«山田花子@example.org»です。", "メールは«hanako@例え.test»までお願いします", "请联系«张三@例子.中国»谢谢",
			"如果您还有其他疑难杂症«欧阳小明@example.org»会回答", "宛先:«山田.花子@example.org»", "«やまだ@example.jp»", "邮箱«12345@example.com»。再见", "«иван@пример.рф»",
			"«홍길동@example.kr»로 보내세요", "«nguyễn@example.vn»", "«d@xn--e1afmkfd.xn--p1ai»", "«ｄａｎａ＠ｅｘａｍｐｌｅ．ｃｏｍ»まで", "«d@163.com»", "«d@example.com».json",
			"«" + base64.StdEncoding.EncodeToString([]byte("to: d@example.com")) + "»",
		},
		PaymentCard: {
			"«" + card + "»", "card «" + card + "».", "«" + card[:4] + " " + card[4:8] + " " + card[8:12] + " " + card[12:] + "» 12/28",
			"no. 7 «" + card[:4] + "-" + card[4:8] + "-" + card[8:12] + "-" + card[12:] + "»", "«3782 822463 " + "10005»",
			"a,«" + fake.WithLuhn("222300312200322") + "»,b", "«" + fake.WithLuhn("3056930902590") + "»", "«" + card + "».0",
			"«" + grouped(card, "\u00a0") + "»", "«" + grouped(card, "\u202f") + "»", "«" + grouped(card, ".") + "».", "«" + grouped(card, "/") + "»", "«" + grouped(card, " - ") + "»",
			"«" + grouped(card, "\u2011") + "»", "«" + grouped(card, "\u200b") + "»", "番号は«" + fullWidth(card) + "»です", "«" + fullWidth(grouped(card, "\u3000")) + "»", "«" + fullWidth(grouped(card, "ー")) + "»",
		},
		IBAN: {
			"«DE89370400440532013000»", "to «GB82 WEST 1234 5698 7654 32» NOW", "«NO9386011117947» «NO93 8601 1117 947»",
			"«" + grouped("DE89370400440532013000", "\u00a0") + "»", "«" + grouped("GB82WEST12345698765432", "\u2009") + "»", "«" + grouped("DE89370400440532013000", "\u2010") + "»",
		},
		USSSN: {"SSN «078-05-1120».", "«078 05 1120»"},
		Phone: {
			"call «+1 (415) 555-0142».", "«+442079460958»", "«+49 30 901820»", "«(415) 555-0142»", "«415-555-0142»", "«1-415-555-0142»",
			"«+33\u00a01\u00a023\u00a045\u00a067\u00a089»", "«415\u2011555\u20110142»", "«(415)\u202f555\u20130142»", "«＋８１ ３ １２３４ ５６７８»",
		},
		IPAddress: {
			"from «203.0.113.7».", "«203.0.113.7»:443", "[«2001:db8::1»]:443", "addr:«2001:db8:0:0:0:0:2:1»", "«::ffff:203.0.113.7»", "«2001:db8::»/32",
		},
	}
}

func TestMasksOnlyTheSecret(t *testing.T) {
	s := New(Options{Detectors: everyDetector})
	for kind, texts := range caught() {
		for _, marked := range texts {
			text := strings.NewReplacer("«", "", "»", "").Replace(marked)
			want := mustCompile(`(?s)«.*?»`).re.ReplaceAllString(marked, "[redacted:"+kind.String()+"]")
			assert.Equal(t, want, redact(s, text), text)
			assert.Equal(t, want, redact(s, want), "second pass")
			assert.Equal(t, text, redact(New(Options{}), text), "with no detector")
		}
	}
}

func TestKeepsWhatOnlyLooksSensitive(t *testing.T) {
	s := New(Options{Detectors: everyDetector})
	card := fake.WithLuhn("453201511283036")
	for _, text := range []string{
		`"cpe:2.3:a:vendor:mailer:*:*:*:*:*:*:*:*",`, "cpe:2.3:a:vendor:mailer:*:*:*:*:*:*:*:*", "a range (`2001:db8:*:*:*:*:*:*`).",
		`ErrBadS3KeyPrefixFault = "InvalidS3KeyPrefixFault"`, `s = append(s, "KeyValue: "+mapStringForKeyValue+",")`,
		"| Key encryption | Name |\n|---|---|\n| RSA-PKCS#1v1.5 | RSA1_5 |\n",
		"order 4532015112830367", "order " + fake.WithLuhn("100020003000400"), "order " + fake.WithLuhn("900020003000400"), "0." + card, card + ".25",
		"a" + card, card + "00", "1798761600000", "1798761600000000", "2026-11-01T10:00:00.123+02:00", "2026-11-01 10:00:00",
		"45320151-1283-0366-4532-015112830366", "9fceb02d0ae598e95dc970b74767f19372d61af8", "ses_2bLOE2neoYp85KPH9zlHtTvifDJ",
		"pageToken=CAUQAA&max_tokens=100", "next_page_token: abc", "token_type: Bearer", "token_count=12", "auth_type=oauth", "author: Dana",
		"Primary key: id1", "password=", "password= next", "password: null", "token: true", "password: ********", "TOKEN=${GITHUB_TOKEN}", "api_key: <your key>",
		"secret: {{ vault.secret }}", "credentials: {}", "Invalid token: expired", "token: The token to use", "if token == other {",
		"AssertionError: expected 1", "JsonWebTokenError: jwt malformed", "at login (/srv/auth.js:13:102)", "auth.go: no such file",
		"https://auth.example.com:8443/login", "arn:aws:secretsmanager:us-east-1", "std::token::parse", "PWD=/home/dana",
		"https://example.com:8080/@dana", "postgres://app:${PASSWORD}@db/x", "docker login --password-stdin registry", "docker run -u 1000:1000 x",
		"the bearer of this letter", "Bearer authentication", `Bearer resource_metadata="https://a.example"`, "Basic plan", "basic information",
		"task-management-and-planning-tool", "sk-learn-compatible-estimators", "npm_config_registry", "hf_hub_download", "keyJsonSerializer.serializeAll",
		"EURASIAPACIFICREGIONSALES1", "-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIU\n-----END CERTIFICATE-----",
		"git@github.com:org/repo.git", "icon@2x.png", "left-pad@1.3.0", "@scope/name", "root@localhost", "metadata: a,b", "data: 1,2",
		"DE89370400440532013001", "ZZ89370400440532013000", "000-12-3456", "912-34-5678", "A-123-45-6789", "+12.3456789", "+1234", "100-200-3000",
		"127.0.0.1", "0.0.0.0", "::1", "1.2.3.4.5", "999.1.1.1", "00:1a:2b:3c:4d:5e", "dead::beef", "[redacted:secrets:0123456789abcdef]", BinaryNotice,
	} {
		assert.Equal(t, text, redact(s, text))
	}
}

func TestDataURIs(t *testing.T) {
	line := strings.Repeat("QUJD", 19)
	for text, want := range map[string]string{
		"![a](data:image/png;base64,iVBORw0KGgo=) b":            "![a](" + BinaryNotice + ") b",
		"DATA:;BASE64," + line + "\r\n" + line + "\nQUJD\nnext": BinaryNotice + "\nnext",
		"data:text/csv;charset=utf-8,a b":                       BinaryNotice,
	} {
		assert.Equal(t, want, redact(New(Options{}), text))
	}
}

func TestPatterns(t *testing.T) {
	const id = "ses_2bLOE2neoYp85KPH9zlHtTvifDJ"
	for _, c := range []struct{ pattern, text, want string }{
		{`api_key_\w+`, "use api_key_a1 or api_key_b2.", "use [redacted] or [redacted]."},
		{`x*`, "axb", "a[redacted]b"},
		{`\w{20,}`, id + " " + id + "X", id + " [redacted]"},
		{`red|email`, "d@example.com red", "[redacted:email] [redacted]"},
		{`to \S+`, "to [redacted:email] now", "[redacted] now"},
		{`a b`, "a%20b", "[redacted]"},
		// Masking the address makes a word of what follows it.
		{`\b\d{3}\b`, "d@example.com123", "[redacted:email][redacted]"},
		{`\].|^.`, "abcdefghijkl", "[redacted]"},
	} {
		s := New(Options{Detectors: []Kind{Email}, Patterns: expressions(c.pattern)})
		assert.Equal(t, c.want, redact(s, c.text), c.pattern)
		assert.Equal(t, c.want, redact(s, c.want), c.pattern)
	}
}

func TestAllowedValuesMustCoverTheMatch(t *testing.T) {
	s := New(Options{Detectors: everyDetector, Allowed: expressions(`\bhelp@example\.com\b`, `example\.org`)})
	assert.Equal(t, "help@example.com help%40example.com [redacted:email] [redacted:email]",
		redact(s, "help@example.com help%40example.com no.help@example.com d@example.org"))
}

func TestHashedMasks(t *testing.T) {
	s := New(Options{Detectors: everyDetector, HashKey: []byte("key")})
	// The HMAC-SHA256 of this sentence under "key" is a published example.
	assert.Equal(t, "[redacted:f7bc83f430538424]", s.Mask(Key, []byte("The quick brown fox jumps over the lazy dog")))
	masks := strings.Fields(redact(s, "a@example.com b@example.com a@example.com"))
	assert.Regexp(t, `^\[redacted:email:[0-9a-f]{16}\]$`, masks[0])
	assert.Equal(t, masks[0], masks[2])
	assert.NotEqual(t, masks[0], masks[1])
}

func TestOnlyStrictMasksCount(t *testing.T) {
	for _, text := range []string{"[redacted:hunter2]", "[redacted:email:abc]", "[redacted ]", "[redacted]x", "[redacted", ""} {
		assert.False(t, IsMask([]byte(text)), text)
	}
}

func TestCutPoint(t *testing.T) {
	text := []byte("a😀[redacted:email]b")
	for n, want := range map[int]int{0: 0, 1: 1, 4: 1, 5: 5, 6: 5, 20: 5, 21: 21, 99: 22} {
		assert.Equal(t, want, CutPoint(text, n), n)
	}
}

func FuzzScanner(f *testing.F) {
	for kind := range Pattern {
		for _, text := range caught()[kind] {
			f.Add([]byte(strings.NewReplacer("«", "", "»", "").Replace(text)))
		}
	}
	s := New(Options{Detectors: everyDetector, Patterns: expressions(`api_key_\w+`, `(?i)\bid \S+`), HashKey: []byte("key")})
	f.Fuzz(func(t *testing.T, text []byte) {
		edits, done := s.Edits(text, All), 0
		for _, e := range edits {
			require.True(t, done <= e.Start && e.Start < e.End && e.End <= len(text), "edits out of order")
			done = e.End
		}
		masked := Apply(text, edits)
		require.Empty(t, s.Edits(masked, All), "a second pass changes %q", masked)
		require.True(t, utf8.Valid(masked) || !utf8.Valid(text), "a character was split")
	})
}
