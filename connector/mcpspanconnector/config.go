package mcpspanconnector

// Config configures the mcp_span connector.
type Config struct {
	// CapturePayloads puts a tool call's arguments and result on the span that is made from its event.
	CapturePayloads bool `mapstructure:"capture_payloads"`
	// ProjectID is the project of events that are made from spans, unless the span names one.
	ProjectID string `mapstructure:"project_id"`

	// prevent unkeyed literal initialization
	_ struct{}
}
