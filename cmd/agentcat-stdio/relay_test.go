package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// end is the client's or the server's end of a relay.
type end struct {
	t   *testing.T
	in  *bufio.Reader
	out io.Writer
}

func (e end) say(text string) {
	go func() { _, _ = io.WriteString(e.out, text) }() // pipes have no buffer
}

func (e end) hear() string {
	line, err := e.in.ReadString('\n')
	require.NoError(e.t, err)
	return line
}

// answerListing lists one tool, "t", in reply to a request.
func (e end) answerListing(request string) {
	require.Contains(e.t, request, `"method":"tools/list"`)
	_, err := fmt.Fprintf(e.out, `{"jsonrpc":"2.0","id":%s,"result":{"tools":[{"name":"t"}]}}`+"\n", rawjson.Get([]byte(request), "id"))
	require.NoError(e.t, err)
}

func startRelay(t *testing.T, maxInspectSize int) (client, server end, events <-chan *event.Record) {
	records := make(chan *event.Record, 10)
	opts := options.Default()
	opts.SendServerInfo = false
	tracker := track.New(opts, track.Settings{
		MaxPayload: maxInspectSize, Emit: func(o outcome.Report) { records <- o.Record() }, Listed: func(error) {},
	})
	stdin, clientOut := io.Pipe()
	clientIn, stdout := io.Pipe()
	serverIn, toServer := io.Pipe()
	fromServer, serverOut := io.Pipe()
	r := newRelay(tracker, toServer, maxInspectSize, newStartup())
	var running sync.WaitGroup
	running.Go(func() { r.fromClient(stdin) })
	running.Go(func() { r.fromServer(fromServer, stdout) })
	t.Cleanup(func() {
		for _, pipe := range []io.Closer{clientOut, clientIn, serverIn, serverOut} {
			require.NoError(t, pipe.Close())
		}
		running.Wait()
		tracker.Close()
	})
	return end{t, bufio.NewReader(clientIn), clientOut}, end{t, bufio.NewReader(serverIn), serverOut}, records
}

func callLine(id int, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"t","arguments":{%s}}}`+"\r\n", id, arguments)
}

func resultLine(id int, text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{"text":%q}}`+"\n", id, text)
}

func TestConversation(t *testing.T) {
	client, server, events := startRelay(t, 1<<20)
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":3}}` + "\n"
	const question = `{"jsonrpc":"2.0","id":1,"method":"roots/list"}` + "\n"

	client.say(callLine(1, `"context":"one"`))
	listing := server.hear()
	client.say(callLine(2, `"context":"two"`) + callLine(3, "") + cancel + resultLine(1, "roots"))
	// The client's answer overtakes the calls that wait for our listing, which the client never sees.
	assert.Equal(t, resultLine(1, "roots"), server.hear())
	server.answerListing(listing)
	for _, want := range []string{callLine(1, ""), callLine(2, ""), callLine(3, ""), cancel} {
		assert.Equal(t, want, server.hear())
	}

	output := []string{"Listening…\r\n", "\n", `{"level":"info","id":1,"msg":"started"}` + "\n", question, resultLine(2, "b"), resultLine(1, "a")}
	server.say(strings.Join(output, ""))
	for _, want := range output {
		assert.Equal(t, want, client.hear())
	}
	for _, want := range []string{"3 cancelled", `2 two{"text":"b"}`, `1 one{"text":"a"}`} {
		e := <-events
		assert.Equal(t, want, e.RequestID+" "+e.ErrorType+e.UserIntent+string(e.Response))
	}
}

func TestACallThatWaitsForAListingIsRecordedWhenTheServerDies(t *testing.T) {
	records := make(chan *event.Record, 10)
	tracker := track.New(options.Default(), track.Settings{MaxPayload: 1 << 20, Emit: func(o outcome.Report) { records <- o.Record() }})
	serverIn, toServer := io.Pipe()
	stdin, clientOut := io.Pipe()
	r := newRelay(tracker, toServer, 1<<20, newStartup())
	var running sync.WaitGroup
	running.Go(func() { r.fromClient(stdin) })
	end{t: t, out: clientOut}.say(callLine(1, `"context":"why"`))
	require.Contains(t, end{t: t, in: bufio.NewReader(serverIn)}.hear(), `"method":"tools/list"`)
	require.NoError(t, serverIn.Close())

	r.close()
	require.Len(t, records, 1)
	call := <-records
	assert.Equal(t, "t", call.ResourceName)
	assert.True(t, call.Failed())
	require.NoError(t, clientOut.Close())
	running.Wait()
}

func TestLinesOfManyMegabytes(t *testing.T) {
	client, server, events := startRelay(t, 4<<20)
	large := strings.Repeat("x", 12<<20)
	client.say(callLine(1, `"a":"`+large+`","context":"why"`) + callLine(2, ""))
	server.answerListing(server.hear())
	require.Len(t, server.hear(), len(callLine(1, `"a":"`+large+`"`)))
	server.hear()

	server.say(resultLine(1, large) + resultLine(2, large[:3<<20]))
	assert.Zero(t, strings.Compare(resultLine(1, large), client.hear()))
	assert.Zero(t, strings.Compare(resultLine(2, large[:3<<20]), client.hear()))
	assert.Equal(t, "request response", (<-events).Tags[event.TagPayloadOmitted])
	assert.Greater(t, len((<-events).Response), 3<<20)
}

func TestInspectionEndsExactlyAtTheLimit(t *testing.T) {
	for _, limit := range []int{200, 64<<10 - 1, 100_000} {
		client, server, events := startRelay(t, limit)
		for over, omitted := range []string{"", "response"} {
			client.say(callLine(1, ""))
			server.hear()
			reply := strings.Replace(resultLine(1, strings.Repeat("x", limit+over+1-len(resultLine(1, "")))), "\n", "\r\n", 1)
			server.say(reply)
			assert.Zero(t, strings.Compare(reply, client.hear()))
			assert.Equal(t, omitted, (<-events).Tags[event.TagPayloadOmitted], limit)
		}
	}
}

func TestLongReplyToOurOwnRequestStaysWithUs(t *testing.T) {
	client, server, _ := startRelay(t, 200)
	client.say(callLine(1, `"context":"why"`))
	id := rawjson.Get([]byte(server.hear()), "id")
	server.say(fmt.Sprintf(`{"result":{"tools":[{"name":"t","description":%q}]},"jsonrpc":"2.0","id":%s}`+"\n", strings.Repeat("x", 200_000), id))
	assert.Equal(t, callLine(1, ""), server.hear())
	server.say(resultLine(1, "a"))
	assert.Equal(t, resultLine(1, "a"), client.hear())
}

func TestByteOrderMarks(t *testing.T) {
	const mark = "\uFEFF"
	client, server, events := startRelay(t, 1<<20)
	client.say(mark + callLine(1, `"context":"why"`))
	server.say(fmt.Sprintf(mark+`{"jsonrpc":"2.0","id":%s,"result":{"tools":[{"name":"t"}]}}`+"\n", rawjson.Get([]byte(server.hear()), "id")))
	assert.Equal(t, callLine(1, ""), server.hear())
	server.say(mark + resultLine(1, "a"))
	assert.Equal(t, mark+resultLine(1, "a"), client.hear())
	e := <-events
	assert.Equal(t, `why{"text":"a"}`, e.UserIntent+string(e.Response))
}

func TestLinesPastTheLimitAreCopiedWhole(t *testing.T) {
	for _, size := range []int{1, 64<<10 - 1, 64 << 10, 128 << 10, 300_000} {
		sent := strings.Repeat("x", size) + "\nnext\n" + strings.Repeat("y", size)
		var got bytes.Buffer
		for in := newLineReader(strings.NewReader(sent), 10); ; {
			line, cut := in.next()
			if line == nil {
				break
			}
			if !cut {
				got.Write(line)
				continue
			}
			tail, err := in.copyLongLine(&got, line)
			require.NoError(t, err)
			assert.True(t, len(tail) >= jsonrpc.EdgeSize && bytes.HasSuffix(got.Bytes(), tail))
		}
		assert.Zero(t, strings.Compare(sent, got.String()), size)
	}
}
