package agentcatredactprocessor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDefaults(t *testing.T) {
	cfg, err := loadConfig("{}")
	require.NoError(t, err)
	assert.Equal(t, &Config{
		Session:   SessionConfig{FromAttributes: []string{"agentcat.session.key", "gen_ai.conversation.id", "mcp.session.id"}},
		Detectors: []string{"secrets", "email", "payment_card"},
		Limits:    LimitsConfig{MaxStringSize: 32768, MaxEventSize: 102400, MaxDepth: 20, MaxItems: 100},
	}, cfg)
}

func TestListsReplaceTheDefaults(t *testing.T) {
	cfg, err := loadConfig(`{detectors: [iban], session: {from_attributes: []}, patterns: '\d{3,5}', allowed_values: ['a{1,2}', b]}`)
	require.NoError(t, err)
	assert.Equal(t, []string{"iban"}, cfg.Detectors)
	assert.Empty(t, cfg.Session.FromAttributes)
	assert.Equal(t, Patterns{`\d{3,5}`}, cfg.Patterns)
	assert.Equal(t, Patterns{`a{1,2}`, "b"}, cfg.AllowedValues)
}

func TestBadConfigNamesTheKeyAndTheMend(t *testing.T) {
	for yaml, want := range map[string][2]string{
		`patterns: [a, '(?=x)']`:                               {"patterns::1", "RE2 syntax"},
		`patterns: ['']`:                                       {"patterns::0", "remove the entry"},
		`allowed_values: ['(']`:                                {"allowed_values::0", "RE2 syntax"},
		`detectors: [emails]`:                                  {"detectors::0", "secrets, email, payment_card, iban, us_ssn, phone, ip_address,"},
		`detectors: [key]`:                                     {"detectors::0", "choose from"},
		`hash_identity: true`:                                  {"hash_identity", "hash_key"},
		`limits: {max_event_size: 10}`:                         {"limits::max_event_size", "1024 or more"},
		`limits: {max_string_size: 0}`:                         {"limits::max_string_size", "64 or more"},
		`limits: {max_depth: -1}`:                              {"limits::max_depth", "1 or more"},
		`limits: {max_items: 0}`:                               {"limits::max_items", "1 or more"},
		`session: {from_attributes: ['']}`:                     {"session::from_attributes::0", "name an attribute"},
		`sensitive_keys: {add: ['x*']}`:                        {"sensitive_keys::add::0", "without wildcards"},
		`sensitive_keys: {allow: ['12']}`:                      {"sensitive_keys::allow::0", "ASCII letters"},
		`rules: [{tools: [a]}]`:                                {"rules::0", "drop, remove or mask"},
		`rules: [{drop: true}]`:                                {"rules::0", "tools or when"},
		`rules: [{tools: [a], drop: true, mask: [error]}]`:     {"rules::0", "either drop"},
		`rules: [{tools: [''], drop: true}]`:                   {"rules::0::tools", "name a tool"},
		`rules: [{mask: [error]}, {when: 'x ==', drop: true}]`: {"rules::1::when", "log.attributes"},
		`rules: [{when: 'span.name == "a"', drop: true}]`:      {"rules::0::when", "on the log record"},
		`rules: [{remove: [session_id]}]`:                      {"rules::0::remove::0", "arguments, result, parameters"},
		`rules: [{mask: [result, 'result.rows[0]']}]`:          {"rules::0::mask::1", "rows.0"},
		`rules: [{mask: ['arguments.card_*']}]`:                {"rules::0::mask::0", "whole step"},
		`rules: [{mask: ['arguments..a']}]`:                    {"rules::0::mask::0", "extra dot"},
		`rules: [{mask: [user_intent.a]}]`:                     {"rules::0::mask::0", "user_intent alone"},
	} {
		_, err := loadConfig(yaml)
		require.ErrorContains(t, err, want[0], yaml)
		require.ErrorContains(t, err, want[1], yaml)
	}
}
