// Package configs puts the local set-up into the collector's binary.
package configs

import _ "embed"

// Local is local.yaml, which otelcol-agentcat runs when it is given no configuration.
//
//go:embed local.yaml
var Local string
