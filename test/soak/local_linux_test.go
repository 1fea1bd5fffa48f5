package soak

import (
	"bufio"
	"bytes"
	cryptorand "crypto/rand"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/spool"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestLocalSoak(t *testing.T) {
	t.Parallel()
	random, began := rand.New(rand.NewPCG(*seed, 2)), time.Now()
	lives := drawLives(t, random)
	// Each event has a tool of its own, which is hard on the explorer, so it gets fewer than the API does.
	localEvents := min(*events/3, 100_000)
	perStage := localEvents/(len(lives)*stagesPerLife+1) + 1

	ledger, disk := new(ledger), newDisk(t)
	c := newLocalCollector(t, disk)
	traffic := &traffic{
		t: t, ledger: ledger, collector: c, random: rand.New(rand.NewPCG(*seed, 3)),
		spool: spool.NewWriter(spool.WriterOptions{Directory: disk.spoolDir(), MaxSize: spool.DefaultMaxSize, Collector: c.EventsURL}),
	}
	diskStates := newDeck(random, diskStates)
	for life, kill := range lives {
		for stage := range stagesPerLife {
			diskState := diskStates.draw()
			t.Logf("life %d: the disk %s", life+1, diskState)
			disk.set(diskState, c.Pid(), random)
			switch {
			case stage < stagesPerLife-1:
				traffic.play(perStage, nil, false)
			case kill:
				traffic.play(perStage, c.kill, true)
			default:
				traffic.play(perStage, c.reload, false)
			}
		}
	}

	// Calls are acknowledged to nobody, and a kill may lose their events. A disk that is full for a while does not.
	lastStage := ledger.issue(0)
	disk.set(diskFull, c.Pid(), random)
	traffic.play(perStage, nil, false)
	disk.set(diskWorks, c.Pid(), random)
	c.await("the spool and the queue are empty", func() bool {
		segments, err := filepath.Glob(filepath.Join(disk.spoolDir(), "*", "*.jsonl"))
		require.NoError(t, err)
		metrics := c.metrics()
		return len(segments) == 0 && metrics.Sum("otelcol_receiver_agentcat_buffer_size")+metrics.Sum("otelcol_exporter_queue_size") == 0
	})
	c.kill()
	c.export(ledger)

	for _, a := range []answer{acknowledged, spooled} {
		all, missing := ledger.count(0, ledger.issue(0), a)
		assert.Zero(t, missing, "events were lost: %s", answerNames[a])
		assert.Greater(t, all, localEvents/20, "too few to show anything: %s", answerNames[a])
	}
	refusals, _ := ledger.count(0, ledger.issue(0), refused)
	assert.Positive(t, refusals, "the store never met the full disk")
	_, missing := ledger.count(lastStage, ledger.issue(0), called)
	assert.Zero(t, missing, "calls without an event")
	require.NoError(t, c.Stop())
	t.Logf("seed %d, %d kills, %d reloads, %s, %s\n%s", *seed, *kills, *reloads, disk, time.Since(began).Round(time.Second), ledger)
}

func TestShorterRetentionMakesRoomOnAFullDisk(t *testing.T) {
	t.Parallel()
	disk := newDisk(t)
	if !disk.mounted {
		t.Skip(disk)
	}
	const oldPosts, perPost, eventBytes = 30, 50, 26 * 400
	c := newLocalCollector(t, disk)
	post := func(age time.Duration) int {
		var body bytes.Buffer
		for range perPost {
			// Words too short to be taken for secrets, which do not compress much.
			var noise []string
			for range eventBytes / 26 {
				word := strings.ToLower(cryptorand.Text())
				noise = append(noise, word[:8], word[8:16], word[16:24])
			}
			fmt.Fprintf(&body, `{"timestamp":%q,"response":{"text":%q}}`+"\n", time.Now().Add(-age).Format(time.RFC3339), strings.Join(noise, " "))
		}
		status, err := send(c.EventsURL+agentcat.EventsPath, &body)
		require.NoError(t, err)
		return status
	}
	require.Equal(t, http.StatusAccepted, post(0))
	for range oldPosts {
		require.Equal(t, http.StatusAccepted, post(72*time.Hour))
	}
	disk.fill(0)
	c.await("a post is refused", func() bool { return post(72*time.Hour) == http.StatusServiceUnavailable })
	require.NoError(t, c.Stop())
	disk.fill(0)

	c.command.Env = slices.Concat(c.command.Env, []string{"AGENTCAT_RETENTION=2d"})
	c.start()
	c.await("the old events have gone", func() bool {
		return string(rawjson.Get(c.status(), "events")) == strconv.Itoa(perPost)
	})
	assert.Equal(t, http.StatusAccepted, post(0))
	c.await("the disk has room", func() bool { return disk.free() > oldPosts*perPost*eventBytes/2 })
}

func (c *collector) ask(route string) io.ReadCloser {
	resp, err := client.Get(c.ExplorerURL + "/api/v1/" + route)
	require.NoError(c.t, err)
	require.Equal(c.t, http.StatusOK, resp.StatusCode)
	return resp.Body
}

func (c *collector) status() []byte {
	body := c.ask("status")
	defer body.Close()
	status, err := io.ReadAll(body)
	require.NoError(c.t, err)
	return status
}

// export notes each event of the explorer as arrived.
func (c *collector) export(ledger *ledger) {
	body := c.ask("export?format=jsonl")
	defer body.Close()
	lines := bufio.NewScanner(body)
	for lines.Scan() {
		number, err := strconv.Atoi(strings.TrimPrefix(rawjson.String(rawjson.Get(lines.Bytes(), "resource_name")), toolPrefix))
		require.NoError(c.t, err)
		ledger.arrived(number)
	}
	require.NoError(c.t, lines.Err())
}
