package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/testkit/awkward"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

// twoUsers has two calls of ada, of which one does not name her, and one of bob.
func twoUsers() []*event.Record {
	call := func(id, session, user string) *event.Record {
		r := awkward.Call(id, time.Now(), session, "orders", "find_order", `{}`)
		r.IdentifyActorGivenID = user
		return r
	}
	return []*event.Record{call("evt_1", "ses_ada", "ada"), call("evt_2", "ses_ada", ""), call("evt_3", "ses_bob", "bob")}
}

// tailAndErase uses each kind of request: pages at every depth, assets, the script's own, a form, and a redirect.
func tailAndErase(b *tab, c *harness.Collector) {
	t := b.t
	b.follow(".side a", "Tools")
	b.follow("tbody a", "find_order")
	assert.Equal(t, "fixed", eval[string](b, `getComputedStyle(document.querySelector(".side")).position`), "the stylesheet is loaded")
	b.follow(".side a", "Events")
	b.follow("a", "Live tail")
	post(t, c, awkward.Call("evt_4", time.Now(), "", "orders", "find_order", `{}`))
	b.until(`document.querySelector("tr[data-id=evt_4]")`)

	b.follow(".side a", "Users")
	b.follow("tbody a", "ada")
	b.follow("a", "Erase")
	assert.Contains(t, b.text("form"), "What it cannot reach")
	b.follow("button", "Erase this user")
	assert.Contains(t, b.text("[role=status]"), "Erased 2 events")
	assert.Equal(t, []string{"bob"}, b.texts("tbody th"))
}

func TestBehindAProxyWithAPathPrefix(t *testing.T) {
	t.Parallel()
	const prefix = "/team/explorer"
	c := start(t, "")
	postAndWait(t, c, c.ExplorerURL+"/", twoUsers())
	upstream, err := url.Parse(c.ExplorerURL)
	require.NoError(t, err)
	forward := http.StripPrefix(prefix, harness.ReadFirst(httputil.NewSingleHostReverseProxy(upstream)))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.True(t, strings.HasPrefix(r.URL.Path, prefix+"/"), "%s left the prefix", r.URL)
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)

	b := open(t, light, proxy.URL+prefix+"/")
	tailAndErase(b, c)
	assert.Equal(t, proxy.URL+prefix+"/users", b.url(), "a reload must not say it again")
}

func TestBehindBasicAuth(t *testing.T) {
	t.Parallel()
	c := start(t, `
extensions::basicauth::htpasswd::inline: "team:correct-horse"
service::extensions: [basicauth]
exporters::agentcat_explorer::auth::authenticator: basicauth`)
	withPassword := strings.Replace(c.ExplorerURL, "://", "://team:correct-horse@", 1) + "/"
	postAndWait(t, c, withPassword, twoUsers())

	reply, err := http.Get(c.ExplorerURL + "/users")
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	require.Equal(t, http.StatusUnauthorized, reply.StatusCode)

	// A browser sends the password of an address only in answer to a challenge, as it does one that was typed.
	tailAndErase(open(t, light, withPassword), c)
}

func TestAFormFromAnotherOriginErasesNothing(t *testing.T) {
	t.Parallel()
	c := start(t, "")
	home := c.ExplorerURL + "/"
	postAndWait(t, c, home, twoUsers())
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><form method="post" action="%susers/ada/erase"><button>Send</button></form>`, home)
	}))
	t.Cleanup(other.Close)

	// One of these differs from the explorer in its port alone.
	for _, origin := range []string{other.URL, strings.Replace(other.URL, "127.0.0.1", "localhost", 1)} {
		b := open(t, light, origin)
		b.expectInConsole("status of 40")
		assert.Equal(t, http.StatusForbidden, b.load(chromedp.MouseClickXY(b.pointAt("button", "Send"))))
	}
	assert.Equal(t, 3, calls(t, home))
}
