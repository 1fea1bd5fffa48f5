// Package version holds the release number.
package version

// Version is the release that this source belongs to. A test keeps it equal to the one in builder-config.yaml.
const Version = "0.3.0"
