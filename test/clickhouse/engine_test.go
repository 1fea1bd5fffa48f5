package clickhouse

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer/clickhouse"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

const (
	// password is every user's but the operator's, as whom the library signs in with none.
	password = "p@ss word"
	// manualName is the manual's user and database. Each test has a pair of its own, with a number after that name.
	manualName   = "agentcat"
	maxDatabases = 80
	// clusterUser also has the manual's grants for replicated tables.
	clusterUser = "clustered"
)

// serverConfig asks for every grant that a server can be set to ask for.
const serverConfig = `<clickhouse>
	<users_config>%s</users_config>
	<access_control_improvements>
		<select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
		<on_cluster_queries_require_cluster_grant>true</on_cluster_queries_require_cluster_grant>
		<table_engines_require_grant>true</table_engines_require_grant>
	</access_control_improvements>
</clickhouse>`

var (
	sqlBlock  = regexp.MustCompile("(?s)```sql\n(CREATE USER|GRANT).*?```")
	grantLine = regexp.MustCompile(`(?m)^(GRANT .*) TO ` + manualName + `;`)
)

// usersConfig has the operator, who is named default, and the users with the manual's grants. This ClickHouse takes users
// only from a file.
func usersConfig(t testing.TB) string {
	manual, err := os.ReadFile(harness.Path(t, "docs/clickhouse.md"))
	require.NoError(t, err)
	blocks := sqlBlock.FindAllString(string(manual), -1)
	require.Len(t, blocks, 2, "the manual has the grants for one server, and then those for a cluster")
	user := func(name, statements string) string {
		var grants strings.Builder
		for _, grant := range grantLine.FindAllStringSubmatch(statements, -1) {
			grants.WriteString("<query>" + strings.ReplaceAll(grant[1], manualName+".*", "`"+name+"`.*") + "</query>")
		}
		require.NotZero(t, grants.Len())
		return fmt.Sprintf("<%s><password>%s</password><grants>%s</grants></%[1]s>\n", name, password, &grants)
	}
	users := []string{
		"<default><password/></default>", user(manualName, blocks[0]), user(clusterUser, blocks[0]+blocks[1]),
	}
	for i := range maxDatabases {
		users = append(users, user(fmt.Sprint(manualName, "-", i+1), blocks[0]))
	}
	return "<clickhouse><profiles><default/></profiles><users>" + strings.Join(users, "") + "</users></clickhouse>"
}

// engine is a running server.py.
type engine struct {
	url, dir  string
	databases atomic.Int64
	// stop ends it. It can be called twice.
	stop func()
}

func startEngine(t testing.TB, dir string) *engine {
	t.Helper()
	return startEngineAt(t, dir, harness.FreeAddress(t))
}

// startEngineAt serves the data in dir until the test ends.
func startEngineAt(t testing.TB, dir, address string) *engine {
	t.Helper()
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	configs := t.TempDir()
	config, users := filepath.Join(configs, "config.xml"), filepath.Join(configs, "users.xml")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, serverConfig, users), 0o600))
	require.NoError(t, os.WriteFile(users, []byte(usersConfig(t)), 0o600))

	cmd := exec.Command(cmp.Or(os.Getenv("PYTHON"), "python3"), "server.py",
		"--config-file="+config, "--path="+dir, "--listen_host="+host, "--http_port="+port)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	var ended atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		_ = cmd.Wait() // it says on standard error why it ended
		ended.Store(true)
	})
	e := &engine{url: "http://" + address, dir: dir, stop: func() {
		_ = stdin.Close() // it may be closed already
		running.Wait()
	}}
	t.Cleanup(e.stop)
	harness.Until(t, "ClickHouse listens", func() bool {
		require.False(t, ended.Load(), "ClickHouse did not start")
		resp, err := http.Get(e.url + "/ping")
		return err == nil && resp.Body.Close() == nil
	})
	return e
}

// as signs in as a user, whose database has the same name.
func (e *engine) as(user string) clickhouse.Options {
	return clickhouse.Options{Endpoint: e.url, Database: user, Username: user, Password: password}
}

// options names a new database.
func (e *engine) options() clickhouse.Options {
	return e.as(fmt.Sprint(manualName, "-", e.databases.Add(1)))
}

func open(t testing.TB, opts clickhouse.Options) *clickhouse.Store {
	t.Helper()
	store, err := clickhouse.New(opts)
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// sql runs a statement as the operator, with DB for the database, and returns its result.
func (e *engine) sql(t testing.TB, database, statement string) string {
	t.Helper()
	statement = strings.NewReplacer("DB.", "`"+database+"`.", "'DB'", "'"+database+"'").Replace(statement)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, e.url+"?wait_end_of_query=1", strings.NewReader(statement))
	require.NoError(t, err)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	result, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, resp.StatusCode, string(result))
	return strings.TrimSpace(string(result))
}
