package browser

import (
	"encoding/csv"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // the machine may have no zones

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/traffic"
	"github.com/otelcol-agentcat/collector/test/browser/internal/chromium"
)

var lists = []string{"", "tools", "sessions", "events", "errors", "missing", "clients", "users", "releases", "redactions"}

func TestDemo(t *testing.T) {
	t.Parallel()
	home := harness.Demo(t, harness.Setup{}).ExplorerURL + "/"
	for name, screen := range map[string]chromium.Screen{"light": light, "dark": dark, "phone": phone} {
		t.Run(name, func(t *testing.T) { checkEveryPage(open(t, screen, ""), home) })
	}
	for name, job := range map[string]func(*testing.T, string){
		"from the first finding to the call that worked": findWhatToFix,
		"filter, sort and export":                        filterSortAndExport,
		"read a chart":                                   readAChart,
		"times are the reader's":                         readLocalTimes,
		"by keyboard alone":                              useTheKeyboard,
		"without the script":                             useWithoutScript,
	} {
		t.Run(name, func(t *testing.T) { job(t, home) })
	}
}

func checkEveryPage(b *tab, home string) {
	for _, list := range lists {
		b.visit(home + list)
		b.check("list " + list)
	}
	b.visit(home + "tools/orders/search_orders")
	b.check("tool")
	b.follow("a.group", "")
	b.check("error group")
	b.follow(".fix a", "See it in the replay")
	b.check("replay")
	b.follow(".current a", "The whole event")
	b.check("event")
	b.visit(home + "users")
	b.click("summary", "More filters")
	b.check("open menu")
	b.press(kb.Escape)
	b.follow("tbody th a", "")
	b.check("user")
	b.follow("a", "Erase")
	b.check("erase")
	b.expectInConsole("status of 400")
	assert.Equal(b.t, http.StatusBadRequest, b.load(chromedp.Navigate(home+"tools?from=yesterday")))
	b.check("bad parameter")
	b.follow("a", "Show the page without it")
}

func number(t *testing.T, text string) int {
	t.Helper()
	n, err := strconv.Atoi(strings.ReplaceAll(text, ",", ""))
	require.NoError(t, err)
	return n
}

// findWhatToFix is a newcomer's first minute.
func findWhatToFix(t *testing.T, home string) {
	b := open(t, light, home)
	assert.Contains(t, b.text(".first .statement"), traffic.Faults[0].Tool)
	assert.True(t, eval[bool](b, `document.querySelector(".first .actions").getBoundingClientRect().bottom < innerHeight`), "the proof is on the first screen")

	wrong, right := b.text(".first .fix del"), b.text(".first .fix ins")
	b.follow(".first a", "See it in the replay")
	assert.Contains(t, b.text(".current summary"), "Retry that worked")
	assert.Equal(t, wrong, b.text(".current del"))
	assert.Equal(t, right, b.text(".current ins"))
	assert.True(t, eval[bool](b, `(({top}) => top >= 0 && top < innerHeight)(document.querySelector(".current").getBoundingClientRect())`), "the step is in view")

	assert.Len(t, b.texts(".step-body"), 1)
	b.click("button", "Show payloads")
	assert.Len(t, b.texts(".step-body"), len(b.texts(".step")))

	b.follow(".current a", "The call that failed")
	b.follow(".current a", "The whole event")
	assert.Contains(t, b.text("h1"), traffic.Faults[0].Tool+" Error")
	members := len(b.texts(".json .key"))
	b.click(".json summary", "")
	assert.Less(t, len(b.texts(".json .key")), members, "the payload folds")
}

func filterSortAndExport(t *testing.T, home string) {
	b := open(t, phone, home+"tools")
	b.click("summary", "All servers")
	b.follow(".popover a", "shipping")
	b.click("summary", "All time")
	b.follow(".popover a", "Last 30 days")
	b.follow("thead a", "Errors")
	assert.Equal(t, home+"tools?range=30d&server=shipping&sort=errors", b.url())
	assert.Equal(t, traffic.Regressed.Tool, b.text("tbody th"))

	errors := number(t, b.text("tbody td:nth-child(4)"))
	b.follow("tbody td:nth-child(4) a", "")
	b.click("summary", "Export")
	reply, err := http.Get(eval[string](b, `document.querySelector(".end a[href*=csv]").href`))
	require.NoError(t, err)
	defer reply.Body.Close()
	reader := csv.NewReader(reply.Body)
	reader.LazyQuotes = true // the file starts with a byte order mark
	rows, err := reader.ReadAll()
	require.NoError(t, err)
	assert.Len(t, rows, 1+errors)
	assert.Len(t, b.texts("tbody tr"), min(errors, 100))

	b.press(kb.Escape)
	b.follow(".chip", traffic.Regressed.Tool)
	b.click("summary", "More filters")
	b.click("input[name=tag]", "")
	require.Equal(t, 200, b.load(chromedp.KeyEvent("env=production"+kb.Enter)))
	assert.Equal(t, home+"events?class=call&outcome=error&range=30d&server=shipping&tag.env=production", b.url())
	b.follow(".side a", "Clients")
	assert.Equal(t, home+"clients?range=30d&server=shipping&tag.env=production", b.url())
}

func readAChart(t *testing.T, home string) {
	const step = `[aria-label="Failed calls"] .target[href]`
	b := open(t, light, home+"?range=7d")
	assert.NotEmpty(t, b.texts("text.mark"), "releases are marked")
	assert.NotEmpty(t, b.texts("path.previous"), "the period before is drawn")

	x, y := b.pointAt(step, "")
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	b.until(`!document.querySelector(".tooltip").hidden`)
	assert.Contains(t, b.text(".tooltip"), "Period before")
	failed := 0
	for _, value := range b.texts(".tooltip p") {
		if name, figure, _ := strings.Cut(value, " "); name == "Errors" || name == "Hidden" || name == "Failed" {
			failed += number(t, figure[strings.LastIndex(figure, " ")+1:])
		}
	}
	b.follow(step, "")
	assert.Len(t, b.texts("tbody tr"), failed)
}

func readLocalTimes(t *testing.T, home string) {
	zone, err := time.LoadLocation(dark.Zone)
	require.NoError(t, err)
	b := open(t, dark, home+"events")
	at, err := time.Parse(time.RFC3339, eval[string](b, `document.querySelector("tbody time").dateTime`))
	require.NoError(t, err)
	assert.Contains(t, b.text("tbody time"), at.In(zone).Format("15:04:05"))
	assert.Contains(t, b.text("footer"), "Asia/Kat")

	b.click("summary", "All time")
	b.fill("from", "2026-03-01")
	b.fill("from_time", "06:00")
	b.follow(".popover button", "Apply")
	assert.Equal(t, home+"events?from=2026-03-01T00%3A15%3A00Z", b.url())
	assert.Equal(t, "06:00", eval[string](b, `document.querySelector(".fields [name=from_time]").value`))

	b.visit(home + "?range=24h")
	ticks := b.texts(`.tick[display=inline]`)
	require.NotEmpty(t, ticks)
	for _, tick := range ticks {
		assert.Regexp(t, `^(06:00|12:00|18:00|\w+ \d+)$`, tick, "ticks stand at round local times")
	}
}

// tabTo presses Tab until the focus is on an element that has the text.
func tabTo(b *tab, selector, text string) {
	b.t.Helper()
	for range 200 {
		if b.press(kb.Tab); eval[bool](b, `document.activeElement.matches(%s) && document.activeElement.textContent.includes(%s)`, selector, text) {
			return
		}
	}
	require.Fail(b.t, "the Tab key does not reach "+selector)
}

func useTheKeyboard(t *testing.T, home string) {
	b := open(t, light, home)
	b.press(kb.Tab)
	assert.Equal(t, "Skip to the content", b.text(":focus"))
	b.press(kb.Enter)
	tabTo(b, "summary", "All time")
	b.press(kb.Enter)
	assert.NotEmpty(t, b.texts(".popover"))
	b.press(kb.Tab + kb.Escape)
	assert.Empty(t, b.texts(".popover"))
	assert.Contains(t, b.text(":focus"), "All time")

	tabTo(b, ".target", "")
	first := b.text(".tooltip")
	b.press(kb.ArrowRight)
	assert.NotEqual(t, first, b.text(".tooltip"))
	b.press(kb.Home)
	assert.Equal(t, first, b.text(".tooltip"))
	b.press(kb.Tab)
	assert.False(t, eval[bool](b, `document.activeElement.matches(".target")`), "a chart is one stop")

	b.visit(home + "events")
	// KeyEvent would type the slash even if the page took the key, which a keyboard does not.
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "/", Text: "/"})
	require.NoError(t, err)
	require.Equal(t, 200, b.load(chromedp.KeyEvent("parcel"+kb.Enter)))
	assert.Equal(t, home+"events?q=parcel", b.url())
	tabTo(b, "tbody a", "Replay")
	require.Equal(t, 200, b.load(chromedp.KeyEvent(kb.Enter)))
	assert.Contains(t, strings.ToLower(b.text(".current")), "parcel")
	tabTo(b, ".current .step > summary", "")
	b.press(kb.Enter)
	assert.Empty(t, b.texts(".step-body"))
}

func useWithoutScript(t *testing.T, home string) {
	b := open(t, light, "")
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	require.NoError(t, err)
	b.visit(home + "events")
	assert.Contains(t, b.text("tbody time"), "UTC")
	b.click("summary", "All time")
	b.fill("from", "2026-03-01")
	b.fill("from_time", "06:00")
	b.follow(".popover button", "Apply")
	assert.Equal(t, home+"events?from=2026-03-01T06%3A00%3A00Z", b.url())
}
