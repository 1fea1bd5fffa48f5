package distribution

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
)

// refuseSecondCollector returns an error that says where to look, if an explorer already answers at the endpoint.
// If another program has the port, the collector itself reports that when it tries to listen.
func refuseSecondCollector(endpoint string) error {
	// This transport uses no proxy.
	client := http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	reply, err := client.Get("http://" + endpoint + "/api/v1/status")
	if err != nil {
		return nil
	}
	defer reply.Body.Close()
	var status explorer.Status
	if json.NewDecoder(io.LimitReader(reply.Body, 1<<16)).Decode(&status) != nil || status.Store == "" {
		return nil
	}
	return fmt.Errorf("otelcol-agentcat is already running. Open its explorer here: http://%s\nIt keeps events here: %s",
		endpoint, printable(status.Location))
}
