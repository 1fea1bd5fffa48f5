package main

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const apiDelay = 50 * time.Millisecond

// delivering returns a side that gives the events a second that reach a slow API, from the first to the last.
// Send starts n events on their way, with a scratch directory, and returns what ends the sender.
func delivering(n int, send func(n int, api, dir string) (stop func())) func() float64 {
	return func() float64 {
		api, dir := standin.NewAPI(), must(os.MkdirTemp("", "bench"))
		defer func() { check(os.RemoveAll(dir)) }()
		defer api.Close()
		began := sync.OnceValue(time.Now)
		api.Intercept(func(http.ResponseWriter, *standin.Post) bool {
			began()
			time.Sleep(apiDelay)
			return false
		})
		defer send(n, api.URL, dir)()
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
		defer cancel()
		must(api.Wait(ctx, n))
		return float64(n) / time.Since(began()).Seconds()
	}
}

func benchDelivery() {
	m := inTurn(3, delivering(4000, sendThroughCollector), delivering(300, sendThroughSDK))
	compare("Events to an API that takes 50 ms, through the synced queue; npm agentcat 1.0.1", "a sec", m[0], m[1])
}

func sendThroughCollector(n int, api, dir string) (stop func()) {
	c := must(launch.Command{
		Binary: *binary, Env: []string{"AGENTCAT_PROJECT_ID=p", "AGENTCAT_QUEUE_DIR=" + dir},
		Args: []string{"--config=../../configs/agentcat.yaml", `--config=yaml:
receivers: {agentcat: {events: {endpoint: "localhost:0"}, gateway: {endpoint: "localhost:0"}}}
exporters: {agentcat: {endpoint: "` + api + `"}}`},
	}.Start())
	if !run(func() { target{url: c.EventsURL + agentcat.EventsPath, body: eventBody()}.flood(times(int64(n))) }) {
		c.Kill()
	}
	return c.Kill
}

// Only track() reads AGENTCAT_API_URL. Without it the SDK would post to AgentCat.
const sdkScript = `
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { publishCustomEvent, track } from "agentcat";
const server = track(new Server({ name: "s", version: "1" }, { capabilities: { tools: {} } }), "p");
const { parameters, response } = JSON.parse(process.argv[2]);
for (let i = 0; i < Number(process.argv[1]); i++) await publishCustomEvent(server, "p", { parameters, response });`

func sendThroughSDK(n int, api, dir string) (stop func()) {
	cmd := exec.Command("node", "--input-type=module", "--eval", sdkScript, strconv.Itoa(n), string(eventBody()))
	cmd.Dir, cmd.Stderr = "../interop", os.Stderr
	cmd.Env = append(os.Environ(), "DISABLE_DIAGNOSTICS=1", "AGENTCAT_API_URL="+api, "HOME="+dir)
	check(cmd.Start())
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
}
