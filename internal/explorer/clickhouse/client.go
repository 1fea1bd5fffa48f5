package clickhouse

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// client speaks https://clickhouse.com/docs/interfaces/http.
type client struct {
	statements, inserts *http.Client
	endpoint            *url.URL
	// origin names the server in messages. It has no credential.
	origin             string
	username, password string
}

func newClient(opts *Options) client {
	endpoint, _ := url.Parse(opts.Endpoint) // it was validated
	statements := cmp.Or(opts.Client, http.DefaultClient)
	return client{
		statements: withoutRedirects(*statements), inserts: withoutRedirects(*cmp.Or(opts.InsertClient, statements)),
		endpoint: endpoint, origin: endpoint.Scheme + "://" + endpoint.Host, username: opts.Username, password: opts.Password,
	}
}

// withoutRedirects follows none, since a redirect turns a POST into a GET, whose 200 would pass for a write.
func withoutRedirects(c http.Client) *http.Client {
	c.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &c
}

// post makes one request. The caller closes what it returns.
func (c *client) post(ctx context.Context, via *http.Client, settings url.Values, contentType string,
	body io.Reader,
) (io.ReadCloser, error) {
	// Otherwise a query that fails after its first rows has the status 200.
	settings.Set("wait_end_of_query", "1")
	// ClickHouse's own log of queries would keep users' IDs and search terms beyond an erasure.
	settings.Set("log_queries", "0")
	if deadline, ok := ctx.Deadline(); ok {
		settings.Set("max_execution_time", strconv.Itoa(int(time.Until(deadline)/time.Second)+1))
	}
	target := *c.endpoint
	for name, values := range target.Query() {
		settings[name] = values
	}
	target.RawQuery = settings.Encode()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", contentType)
	if c.username != "" && target.User == nil {
		req.SetBasicAuth(c.username, c.password)
	}
	resp, err := via.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach ClickHouse at %s: %w", c.origin, failure.Err)
	}
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		return nil, c.refusal(resp)
	}
	return resp.Body, nil
}

// checkVersion asks in a way that every ClickHouse understands. An old one refuses the settings of our other requests.
func (c *client) checkVersion(ctx context.Context) error {
	// The tables need deduplicate_merge_projection_mode, which came with this version.
	const minMajor, minMinor = 24, 8
	reply, err := c.post(ctx, c.statements, url.Values{}, "text/plain", strings.NewReader("SELECT version() FORMAT TabSeparated"))
	if err != nil {
		return err
	}
	defer reply.Close()
	var major, minor int
	if _, err := fmt.Fscanf(reply, "%d.%d", &major, &minor); err != nil {
		return c.strangeReply()
	}
	if major < minMajor || major == minMajor && minor < minMinor {
		return fmt.Errorf("ClickHouse at %s has version %d.%d, and the explorer needs %d.%d or later: upgrade it",
			c.origin, major, minor, minMajor, minMinor)
	}
	return nil
}

func (c *client) strangeReply() error {
	return fmt.Errorf("the reply of %s broke off, or is not ClickHouse's: check clickhouse::endpoint", c.origin)
}

// send runs a statement. Its parameters travel as a form, which keeps them out of URLs and proxies' logs.
func (c *client) send(ctx context.Context, sql string, p parameters, settings url.Values) (io.ReadCloser, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// Writing to a buffer cannot fail.
	_ = form.WriteField("query", sql)
	for i, value := range p {
		_ = form.WriteField("param_"+parameterName(i), value)
	}
	_ = form.Close()
	return c.post(ctx, c.statements, settings, form.FormDataContentType(), &body)
}

// exec runs a statement that has no result.
func (c *client) exec(ctx context.Context, sql string, p parameters, settings url.Values) error {
	reply, err := c.send(ctx, sql, p, settings)
	if err != nil {
		return err
	}
	return reply.Close()
}

// read runs a query, and decodes each row as a struct whose fields are named for the columns.
func read[T any](ctx context.Context, c *client, sql string, p parameters) ([]T, error) {
	reply, err := c.send(ctx, sql+" FORMAT JSONEachRow", p, url.Values{
		"readonly": {"2"}, "cancel_http_readonly_queries_on_client_close": {"1"},
		"output_format_json_quote_64bit_integers": {"0"}, "join_use_nulls": {"0"},
		// A duplicate has the same day, so a day that is merged into one part costs FINAL nothing.
		"do_not_merge_across_partitions_select_final": {"1"},
	})
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	var values []T
	for decoder := jsontext.NewDecoder(reply, rawjson.Lenient); ; {
		var row T
		switch err := json.UnmarshalDecode(decoder, &row); {
		case errors.Is(err, io.EOF):
			return values, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			return nil, c.strangeReply()
		}
		values = append(values, row)
	}
}

// insert adds rows to a table.
func insert[T any](ctx context.Context, c *client, table string, rows []T) error {
	if len(rows) == 0 {
		return nil
	}
	var body bytes.Buffer
	encoder := jsontext.NewEncoder(&body, rawjson.Lenient)
	for i := range rows {
		if err := json.MarshalEncode(encoder, &rows[i]); err != nil {
			return err
		}
	}
	reply, err := c.post(ctx, c.inserts, url.Values{
		"query": {"INSERT INTO " + table + " FORMAT JSONEachRow"},
		// A replayed file may span more than the 100 days that one insert is allowed by default.
		"max_partitions_per_insert_block": {"0"},
		// The write counts as done only once the table has it, whatever the user's profile says.
		"wait_for_async_insert": {"1"},
	}, "application/x-ndjson", &body)
	if err != nil {
		return err
	}
	return reply.Close()
}
