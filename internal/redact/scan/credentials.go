package scan

import (
	"bytes"
	"encoding/base64"
)

var (
	bearerChar  = classOf(alnumChars + "-._~+/")
	urlUser     = classWithout(spaceChars + `:/?#"<>`)
	urlPassword = classWithout(spaceChars + `"<>`)
	schemeChar  = classOf(alnumChars + "+")
	mediaType   = classOf(alnumChars + "/+-.;=_")
	dataChar    = classOf(alnumChars + "+/=_-%")
)

// findSchemeCredentials finds what follows the HTTP schemes Bearer and Basic.
func findSchemeCredentials(_ *Scanner, text []byte, i int) (start, end int) {
	const shortest, longestWord = 6, 16
	switch {
	case blank.at(text, i+len("bearer")) && hasFoldAt(text, i, "bearer"):
		start = blank.end(text, i+len("bearer"))
		end = trimDots(text, bearerChar.end(text, start))
		isWord := end-start <= longestWord && lower.end(text, start+1) >= end
		// A challenge has parameters where a token would be.
		if end-start >= shortest && !isWord && !hasAt(text, end, `="`) && !hasAt(text, end, "=http") {
			return start, padding.end(text, end)
		}
	case blank.at(text, i+len("basic")) && hasFoldAt(text, i, "basic"):
		start = blank.end(text, i+len("basic"))
		end = base64Std.end(text, start)
		pair, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(text[start:end], "="))
		if err == nil && len(pair) >= len("u:p") && textLength(pair) == len(pair) && bytes.Contains(pair, []byte(":")) {
			return start, end
		}
	}
	return 0, 0
}

// privateKeyBlock matches a PEM or PGP block. One that lost its last line ends with its base64, or
// if headers hide where that starts, as those of an encrypted key do, at the next dashes.
var privateKeyBlock = lazyRegexp(`^-----BEGIN [A-Z\d ]*PRIVATE KEY[A-Z\d ]*-----` +
	`(?:(?:-{0,4}[^-])*-----END [A-Z\d ]*(?:-----)?|(?:-{0,4}[^-]){0,30}: (?:-{0,4}[^-])*|[A-Za-z\d\s+/=\\]{16,})`)

func findPrivateKey(_ *Scanner, text []byte, i int) (start, end int) {
	if !hasAt(text, i, "-----BEGIN ") {
		return 0, 0
	}
	return i, matchEnd(privateKeyBlock(), text, i, len(text))
}

var databaseSchemes = wordsOf(`postgres postgresql mysql mariadb mongodb redis rediss mssql sqlserver oracle clickhouse snowflake redshift
	cockroachdb neo4j bolt`)

// readURLPassword names the password by the scheme, which may have a driver after a plus.
func readURLPassword(_ *Scanner, text []byte, i int, _ Set, found []match) ([]match, int) {
	start, end := findURLPassword(text, i)
	credential := passwordInURL
	if scheme := schemeChar.start(text, i, maxLabelLength); text[i] == '@' || databaseSchemes.has(text[scheme:alnum.end(text, scheme)]) {
		credential = databasePassword
	}
	return appendCredential(found, start, end, credential), end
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
	// Names of products (CPE) and ranges of IPv6 addresses end in a row of wildcards.
	isWildcard := byteAt(text, value.start) == '*' && (value.end == value.start+1 || quote.at(text, value.start+1))
	if value.empty() || isWildcard || string(value.of(text)) == "password" {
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
		line := span{comma + 1, dataChar.end(text, comma+1)}
		// Encoders wrap lines at 64 or 76 characters.
		for line.end-line.start >= 60 && text[line.end-1] != '=' && !inLine.at(text, line.end) && dataChar.at(text, afterLineEnd(text, line.end)) {
			line.start = afterLineEnd(text, line.end)
			line.end = dataChar.end(text, line.start)
		}
		return start, line.end
	case start == 0 && bytes.IndexByte(text[i:comma], '/') > 0:
		return 0, len(text)
	}
	return 0, 0
}

// jwtParts matches what follows the header of a signed or an encrypted token.
var jwtParts = lazyRegexp(`^(?:\.[\w-]*){1,4}`)

// findJWT also finds a token that lost its end. "eyJ" is `{"` in base64.
func findJWT(_ *Scanner, text []byte, i int) (start, end int) {
	const minHeader, minRest = 11, 10
	if start = i - 2; !hasAt(text, start, "eyJ") {
		return 0, 0
	}
	header := base64URL.end(text, start)
	end = matchEnd(jwtParts(), text, header, len(text))
	// Without claims in JSON it could be a name, such as keyJsonSerializer.write.
	if header-start < minHeader || !hasAt(text, header, ".eyJ") && (alnum.at(text, start-1) || end-header < minRest) {
		return header, header
	}
	return start, trimDots(text, end)
}
