package scan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSensitiveKeys(t *testing.T) {
	k := newKeys(nil, nil)
	for key := range strings.FieldsSeq(`password PASSWORD PassWord db_passwd newPassword2 Authorization proxy-authorization Set-Cookie x-api-key
		apiKey APIKey APIKEY api.key_2 AWSAccessKeyId accesskey x_accesskey client_secret secrets token TOKEN_1_2 accessToken accesstoken token_value
		auth x-auth-user authHeader otp OTPCode DPoP X-WP-Nonce Sec-WebSocket-Protocol credentials privateKeyPem x-hub-signature-256 SAMLResponse
		page_access_token secret_page_token pass_word_pageToken homepagetoken`) {
		assert.True(t, k.LabelOf([]byte(key)).Sensitive(), key)
	}
	for key := range strings.FieldsSeq(`pageToken next_page_token NextToken nextpagetoken continuationToken progressToken token_count
		promptTokenCount token_type access_token_type auth_type max_tokens input_tokens tokenizer author oauth authority hotpot key monkey
		session_id mcp-session-id dpop-nonce 123 -- пароль [redacted:secrets] [redacted:secrets]#2`) {
		assert.False(t, k.LabelOf([]byte(key)).Sensitive(), key)
	}
}

func TestAddAndAllow(t *testing.T) {
	k := newKeys([]string{"ssn", "dateOfBirth", "page_token", "q"}, []string{"method_signature"})
	for key, want := range map[string]bool{
		"SSN": true, "customerSsn": true, "ssn_last_4": true, "classname": false, "date_of_birth": true, "dateofbirth": true, "pageToken": true,
		"q": true, "query": false, "methodSignature": false, "signature": true, "x_method_signature": true,
	} {
		assert.Equal(t, want, k.LabelOf([]byte(key)).Sensitive(), key)
	}
}

func TestCanonical(t *testing.T) {
	for key, want := range map[string][2]string{
		"X-Api-Key":     {"x-api-key", "x-api-key"},
		"HTTPAuthV2Key": {"httpauthv2key", "http-auth-v2-key"},
		"__token.1.22":  {"token", "token"},
		"7_é_a1":        {"7-a1", "7-a1"},
		"1-2":           {"", ""},
	} {
		assert.Equal(t, want, [2]string{Canonical(key, false), Canonical(key, true)})
	}
}
