package mcpmetricsconnector

import (
	"errors"
	"fmt"
	"time"
)

// Config configures the mcp_metrics connector.
type Config struct {
	// ScrapeInterval is how often Prometheus scrapes. A new series stays at 0 for longer than that.
	// With 0, it has its value at once.
	ScrapeInterval time.Duration `mapstructure:"scrape_interval"`
	// FlushInterval is how often the metrics go to the pipeline.
	FlushInterval time.Duration `mapstructure:"flush_interval"`
	// IdleTimeout is how long a series or a label's value keeps its place without a call.
	IdleTimeout time.Duration `mapstructure:"idle_timeout"`
	// Buckets are the upper bounds of the histogram, in rising order.
	Buckets []time.Duration `mapstructure:"buckets"`
	// Clients are names that always have a place, beside Limits.Clients others.
	Clients []string `mapstructure:"clients"`
	// Limits bound the labels.
	Limits Limits `mapstructure:"limits"`

	// prevent unkeyed literal initialization
	_ struct{}
}

// Limits bound the values of labels. All but Servers hold for each server. A value beyond a limit becomes _OTHER.
type Limits struct {
	// Servers bounds service.name.
	Servers int `mapstructure:"servers"`
	// Tools bounds the tools that a server lists, and as many other tools, prompts and methods whose calls have worked.
	Tools int `mapstructure:"tools"`
	// Clients bounds mcp.client.name.
	Clients int `mapstructure:"clients"`
	// Versions bounds service.version.
	Versions int `mapstructure:"versions"`
	// Series is the number of label sets from which new ones lose detail.
	Series int `mapstructure:"series"`

	// prevent unkeyed literal initialization
	_ struct{}
}

// Validate implements confmap.Validator.
func (c *Config) Validate() error {
	switch {
	case c.ScrapeInterval < 0:
		return errors.New("scrape_interval must not be negative")
	case c.FlushInterval < time.Millisecond:
		return errors.New("flush_interval must be at least 1ms: write it with its unit, such as 5s")
	case c.ScrapeInterval > 0 && c.ScrapeInterval < time.Millisecond:
		return errors.New("scrape_interval must be 0 or at least 1ms: write it with its unit, such as 30s")
	}
	// A series must live through its time at 0, and then until its value is scraped.
	if least := 2*c.zeroPeriod() + 3*c.FlushInterval; c.IdleTimeout < least {
		return fmt.Errorf("idle_timeout must be at least %s with this scrape_interval and flush_interval", least)
	}
	var previous time.Duration
	for _, bound := range c.Buckets {
		if bound < previous+time.Microsecond {
			return errors.New("buckets must be rising durations with their units, such as [100ms, 1s, 10s]")
		}
		previous = bound
	}
	return nil
}

// Validate implements confmap.Validator.
func (l Limits) Validate() error {
	if min(l.Servers, l.Tools, l.Clients, l.Versions, l.Series) < 0 {
		return errors.New("a limit must not be negative")
	}
	return nil
}

// zeroPeriod allows for a scrape that comes a little late.
func (c *Config) zeroPeriod() time.Duration { return c.ScrapeInterval + c.ScrapeInterval/10 }
