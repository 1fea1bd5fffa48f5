package scan

import "strings"

// tokenFormat is a vendor's credential: a prefix, then at least length bytes of body.
type tokenFormat struct {
	prefix string
	body   *class
	length int
	// wordlike is set if ordinary names can have the prefix. Such a token must start a word, and look random.
	wordlike bool
}

var tokenFormats = func() []tokenFormat {
	var formats []tokenFormat
	add := func(prefixes string, body *class, length int, wordlike bool) {
		for prefix := range strings.FieldsSeq(prefixes) {
			formats = append(formats, tokenFormat{prefix, body, length, wordlike})
		}
	}
	word := classOf(alnumChars + "_")
	// AWS
	add("AKIA", upperDigit, 16, false)
	add("ASIA ABIA ACCA", upperDigit, 16, true)
	add("ABSK", base64Std, 100, true)
	// GitHub
	add("ghp_ gho_ ghu_ ghs_ ghr_", alnum, 30, false)
	add("github_pat_", word, 22, false)
	// GitLab
	add("glpat- gldt- glrt- glptt- glcbt- glft- gloas- glsoat- glimt- glagent- glffct- GR1348941", keyChar, 20, false)
	// Slack
	add("xoxa- xoxb- xoxc- xoxd- xoxe- xoxo- xoxp- xoxr- xoxs-", base64URL, 10, false)
	add("xapp-", base64URL, 20, true)
	add("hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/", classOf(alnumChars+"/"), 20, false)
	// Stripe
	add("sk_live_ rk_live_ sk_test_ rk_test_", alnum, 16, false)
	add("whsec_", base64Std, 24, false)
	// Google
	add("AIza", base64URL, 35, false)
	add("GOCSPX-", base64URL, 20, false)
	add("ya29.", keyChar, 20, false)
	add("1//0", base64URL, 40, true)
	// OpenAI and Anthropic
	add("sk-ant- sk-proj- sk-svcacct- sk-admin-", base64URL, 20, false)
	add("sk-", base64URL, 20, true)
	// npm, Hugging Face, PyPI and SendGrid
	add("npm_", alnum, 36, false)
	add("hf_ api_org_", alnum, 30, false)
	add("pypi-AgE", base64URL, 50, false)
	add("SG.", keyChar, 60, true)
	return formats
}()

// tokenChar is what any token is made of.
var tokenChar = classOf(alnumChars + "_-.+/=")

// anchor returns the offset of the first byte of the prefix that is rare in prose.
func (f *tokenFormat) anchor() int {
	return strings.IndexAny(f.prefix, upperChars+"_-./")
}

// anchoredFormat is a format, and how far into its prefix the anchor stands.
type anchoredFormat struct {
	*tokenFormat
	offset int
}

// neighbour returns the byte after an anchor that is a capital, and the byte before any other.
func neighbour(text []byte, anchor int) byte {
	if upper[text[anchor]] {
		return byteAt(text, anchor+1)
	}
	return byteAt(text, anchor-1)
}

// formatsBeside holds the formats by the neighbour of their anchor.
var formatsBeside = func() (index [256][]anchoredFormat) {
	for i := range tokenFormats {
		f := &tokenFormats[i]
		c := neighbour([]byte(f.prefix), f.anchor())
		index[c] = append(index[c], anchoredFormat{f, f.anchor()})
	}
	return index
}()

// capitalTokenAnchors returns the anchors that are capitals.
func capitalTokenAnchors() *class {
	var anchors class
	for _, f := range tokenFormats {
		c := f.prefix[f.anchor()]
		anchors[c] = upper[c]
	}
	return &anchors
}

// beforeTokenAnchors returns what stands before the anchors that are one of these marks.
func beforeTokenAnchors(marks string) *class {
	var before class
	for _, f := range tokenFormats {
		if i := f.anchor(); strings.IndexByte(marks, f.prefix[i]) >= 0 {
			before[f.prefix[i-1]] = true
		}
	}
	return &before
}

func findToken(_ *Scanner, text []byte, i int) (start, end int) {
	for _, f := range formatsBeside[neighbour(text, i)] {
		start = i - f.offset
		if byteAt(text, start) != f.prefix[0] || !hasAt(text, start, f.prefix) {
			continue
		}
		body := start + len(f.prefix)
		if body+f.length > len(text) {
			continue
		}
		head := text[body : body+f.length]
		if f.body.end(head, 0) < len(head) || f.wordlike && (alnum.at(text, start-1) || !upperDigit.within(head)) {
			continue
		}
		return start, trimDots(text, f.body.end(text, body))
	}
	return 0, 0
}

// trimDots leaves a sentence its full stop.
func trimDots(text []byte, end int) int {
	for byteAt(text, end-1) == '.' {
		end--
	}
	return end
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
