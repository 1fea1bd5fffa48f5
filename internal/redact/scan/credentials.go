package scan

import (
	"bytes"
	"encoding/base64"
	"unicode"
	"unicode/utf8"
)

var (
	bearerChar  = classOf(alnumChars + "-._~+/")
	pemLabel    = classOf(upperChars + digitChars + " ")
	pemBody     = classOf(alnumChars + spaceChars + `+/=\`)
	urlUser     = classWithout(spaceChars + `:/?#"<>`)
	urlPassword = classWithout(spaceChars + `"<>`)
	schemeChar  = classOf(alnumChars + "+")
	mediaType   = classOf(alnumChars + "/+-.;=_")
	dataChar    = classOf(alnumChars + "+/=_-%")
)

// findSchemeCredentials finds what follows the HTTP schemes Bearer and Basic.
func findSchemeCredentials(_ *Scanner, text []byte, i int) (start, end int) {
	switch {
	case blank.at(text, i+6) && hasFoldAt(text, i, "bearer"):
		return bearerToken(text, blank.end(text, i+6))
	case blank.at(text, i+5) && hasFoldAt(text, i, "basic"):
		return basicCredentials(text, blank.end(text, i+5))
	}
	return 0, 0
}

func bearerToken(text []byte, from int) (start, end int) {
	const shortest, longestWord = 6, 16
	end = trimDots(text, bearerChar.end(text, from))
	// A challenge has parameters where a token would be.
	if end-from < shortest || hasAt(text, end, `="`) || hasAt(text, end, "=http") {
		return 0, 0
	}
	if end-from <= longestWord && lower.end(text, from+1) >= end {
		return 0, 0
	}
	return from, padding.end(text, end)
}

func basicCredentials(text []byte, from int) (start, end int) {
	end = base64Std.end(text, from)
	pair, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(text[from:end], "="))
	if err != nil || len(pair) < len("u:p") || !utf8.Valid(pair) || !bytes.Contains(pair, []byte(":")) ||
		bytes.ContainsFunc(bytes.TrimSpace(pair), unicode.IsControl) {
		return 0, 0
	}
	return from, end
}

// findPrivateKey finds PEM and PGP blocks, also those that lost their end.
func findPrivateKey(_ *Scanner, text []byte, i int) (start, end int) {
	const dashes, opening, closing, minBody = "-----", "-----BEGIN ", "-----END ", 16
	if !hasAt(text, i, opening) {
		return 0, 0
	}
	label := pemLabel.end(text, i+len(opening))
	if !hasAt(text, label, dashes) || !bytes.Contains(text[i:label], []byte("PRIVATE KEY")) {
		return 0, 0
	}
	body := label + len(dashes)
	next := len(text)
	if n := bytes.Index(text[body:], []byte(dashes)); n >= 0 {
		next = body + n
	}
	if hasAt(text, next, closing) {
		end = pemLabel.end(text, next+len(closing))
		if hasAt(text, end, dashes) {
			end += len(dashes)
		}
		return i, end
	}
	// The headers of an encrypted key hide where its body ends.
	if bytes.Contains(text[body:min(next, body+32)], []byte(": ")) {
		return i, next
	}
	if end = pemBody.end(text, body); end-body < minBody {
		return 0, 0
	}
	return i, end
}

var databaseSchemes = wordsOf(`postgres postgresql mysql mariadb mongodb redis rediss mssql sqlserver oracle clickhouse snowflake redshift
	cockroachdb neo4j bolt`)

// readURLPassword names the password by the scheme, which may have a driver after a plus.
func readURLPassword(_ *Scanner, text []byte, i int, _ Set, found []match) ([]match, int) {
	start, end := findURLPassword(text, i)
	if start == end {
		return found, end
	}
	credential := passwordInURL
	if scheme := schemeChar.start(text, i, maxLabelLength); text[i] == '@' || databaseSchemes.has(text[scheme:alnum.end(text, scheme)]) {
		credential = databasePassword
	}
	return append(found, match{start, end, Secrets, credential}), end
}

// findURLPassword finds the password of scheme://user:password@host, and of user:password@tcp(host).
func findURLPassword(text []byte, i int) (start, end int) {
	if hasAt(text, i, "@tcp(") || hasAt(text, i, "@unix(") {
		from := urlPassword.start(text, i, maxKeyLength)
		if colon := bytes.IndexByte(text[from:i], ':'); colon >= 0 {
			return password.unlessKept(text, from+colon+1, i)
		}
	}
	if !hasAt(text, i, "://") {
		return 0, 0
	}
	user := maskEnd(text, i+3)
	if at := keyChar.end(text, user); byteAt(text, at) == '@' && isGenerated(text[user:at]) {
		return user, at // a token in the place of the user
	}
	colon := urlUser.end(text, user)
	if byteAt(text, colon) != ':' || byteAt(text, user) == '[' {
		return 0, 0
	}
	start = colon + 1
	if port := digit.end(text, start); port > start && bytes.IndexByte([]byte("/?#,"), byteAt(text, port)) >= 0 {
		return 0, 0
	}
	// People leave "@" and "/" unescaped in passwords, so it is the last "@" before the path that counts.
	for j, atHost := start, false; urlPassword.at(text, j) && !hasAt(text, j, "://"); j++ {
		c := text[j]
		if end > 0 && (c == '/' && atHost || bytes.IndexByte([]byte("?,;'"), c) >= 0) {
			break
		}
		if c == '@' {
			end = j
		}
		atHost = c != '@' && (atHost || c == '.' || c == ':')
	}
	if end == 0 || isPlaceholder(text[start:end]) {
		return 0, 0
	}
	return start, end
}

var (
	hostChar = classOf(alnumChars + "_-.*")
	// pgpassRest matches what follows the port: the database, the user and the password.
	pgpassRest = lazyRegexp(`^(?::(?:\*|[A-Za-z_][\w.@-]*)){2}:((?:\\.|[^\s:\\])+?)(?:["'](?:\s|$)|[ \t]*(?:[\r\n]|$))`)
)

// findPgpass finds the password of host:port:database:user:password. The first colon is at i.
func findPgpass(_ *Scanner, text []byte, i int) (start, end int) {
	port := span{i + 1, max(i+2, digit.end(text, i+1))}
	if byteAt(text, port.end) != ':' || text[port.start] != '*' && port.end-port.start < len("5432") {
		return 0, 0
	}
	// The keys of a cache and the lines of grep have as many colons.
	host := text[hostChar.start(text, i, maxKeyLength):i]
	dot := bytes.LastIndexByte(host, '.')
	isHost := dot > 0 && !fileExtensions.has(host[dot+1:]) || equalsAnyFold(host, "localhost", "*")
	if !isHost && !hasAt(text, port.end, ":*:") && !equalsAnyFold(port.of(text), "5432", "5433", "6432", "*") {
		return 0, 0
	}
	value, _ := groupIn(pgpassRest(), text, port.end, port.end+2*maxLookBack)
	if value.empty() || string(value.of(text)) == "password" {
		return 0, 0
	}
	return password.unlessKept(text, value.start, value.end)
}

// findDataURI finds base64 data: URIs anywhere, and any other that is the whole text.
func findDataURI(_ *Scanner, text []byte, i int) (start, end int) {
	if start = i - len("data"); byteAt(text, i-1)|0x20 != 'a' || !hasFoldAt(text, start, "data") || alnum.at(text, start-1) {
		return 0, 0
	}
	comma := mediaType.end(text, i+1)
	switch {
	case byteAt(text, comma) != ',':
	case hasFoldAt(text, comma-len(";base64"), ";base64"):
		end = dataChar.end(text, comma+1)
		// Encoders wrap lines at 64 or 76 characters.
		for line := end - comma - 1; line >= 60 && byteAt(text, end-1) != '='; {
			from := end
			if byteAt(text, from) == '\r' {
				from++
			}
			if byteAt(text, from) != '\n' || !dataChar.at(text, from+1) {
				break
			}
			end = dataChar.end(text, from+1)
			line = end - from - 1
		}
		return start, end
	case start == 0 && bytes.IndexByte(text[i:comma], '/') > 0:
		return 0, len(text)
	}
	return 0, 0
}

// findJWT finds signed and encrypted tokens, and those that lost their end. "eyJ" is `{"` in base64.
func findJWT(_ *Scanner, text []byte, i int) (start, end int) {
	const minHeader, minRest, maxParts = 11, 10, 5
	if start = i - 2; !hasAt(text, start, "eyJ") {
		return 0, 0
	}
	header := base64URL.end(text, start)
	if header-start < minHeader || byteAt(text, header) != '.' {
		return header, header
	}
	end = header
	for parts := 1; parts < maxParts && byteAt(text, end) == '.'; parts++ {
		end = base64URL.end(text, end+1)
	}
	// Without claims in JSON it could be a name, such as keyJsonSerializer.write.
	if !hasAt(text, header, ".eyJ") && (alnum.at(text, start-1) || end-header < minRest) {
		return header, header
	}
	return start, trimDots(text, end)
}
