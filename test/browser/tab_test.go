// Package browser drives Chromium through the explorer of the built collector.
package browser

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/test/browser/internal/chromium"
)

var pictures = flag.String("pictures", "", "a `directory` for a picture of each page that is checked")

var (
	light     = chromium.Screen{Width: 1360, Height: 900, Zone: "America/New_York"}
	dark      = chromium.Screen{Width: 1360, Height: 900, Dark: true, Zone: "Asia/Kathmandu"}
	phone     = chromium.Screen{Width: 375, Height: 740, Zone: "Europe/Berlin"}
	darkPhone = chromium.Screen{Width: 375, Height: 740, Dark: true}
)

var (
	browser context.Context
	axe     string
)

func TestMain(m *testing.M) {
	source, err := os.ReadFile("node_modules/axe-core/axe.min.js")
	if err != nil {
		log.Fatalf("run make test-browser, which installs axe-core: %v", err)
	}
	var stop func()
	if browser, stop, err = chromium.Start(context.Background()); err != nil {
		log.Fatal(err)
	}
	defer stop()
	axe = string(source)
	m.Run()
}

// tab is a browser tab with a profile of its own. The test fails if its console shows an error that was not expected.
type tab struct {
	t   *testing.T
	ctx context.Context

	console  []string
	expected []string
}

func open(t *testing.T, screen chromium.Screen, url string) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	require.NoError(t, chromedp.Do(ctx))
	ctx, cancel := context.WithTimeout(ctx, 10*harness.Patience)
	b := &tab{t: t, ctx: ctx}
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || m.Type == "error" || m.Type == "warning" {
				b.console = append(b.console, m.Text+" at "+m.URL)
			}
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-read
		closeTab()
		for _, message := range b.console {
			assert.True(t, containsAny(message, b.expected), "the console shows: %s", message)
		}
	})
	require.NoError(t, screen.Apply(ctx))
	if url != "" {
		b.visit(url)
	}
	return b
}

func containsAny(s string, parts []string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// expectInConsole allows messages with this text. A browser logs every status from 400 on.
func (b *tab) expectInConsole(text string) { b.expected = append(b.expected, text) }

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, actions...))
}

// load runs actions that lead to another page, and returns its status.
func (b *tab) load(actions ...chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, actions...)
	require.NoError(b.t, err)
	return int(response.Status)
}

func (b *tab) visit(url string) {
	b.t.Helper()
	require.Equal(b.t, 200, b.load(chromedp.Navigate(url)), url)
}

// eval returns the value of a JavaScript expression. Its %s are arguments, as JSON.
func eval[T any](b *tab, expression string, arguments ...string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script(expression, arguments), chromedp.EvalAwaitPromise))
	require.NoError(b.t, err, "%.200s", expression)
	return value
}

func script(expression string, arguments []string) string {
	for _, argument := range arguments {
		quoted, _ := json.Marshal(argument)
		expression = strings.Replace(expression, "%s", string(quoted), 1)
	}
	return expression
}

// until waits for an expression to be true, also across a reload.
func (b *tab) until(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(harness.Patience); ; time.Sleep(100 * time.Millisecond) {
		if done, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+expression+`)`)); done {
			return
		}
		require.True(b.t, time.Now().Before(deadline), "gave up waiting for %s", expression)
	}
}

// pointAt scrolls to the first visible element that has the text, and returns its middle.
func (b *tab) pointAt(selector, text string) (x, y float64) {
	b.t.Helper()
	point := eval[[]float64](b, `(() => {
		const found = [...document.querySelectorAll(%s)].find((e) => e.checkVisibility() && e.textContent.includes(%s));
		found?.scrollIntoView({block: "center", inline: "nearest"});
		const box = found?.getClientRects()[0];
		return box ? [box.x + box.width / 2, box.y + box.height / 2] : [];
	})()`, selector, text)
	require.Len(b.t, point, 2, "%s has no visible %s with the text %q", b.url(), selector, text)
	return point[0], point[1]
}

func (b *tab) click(selector, text string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.pointAt(selector, text)))
}

// follow clicks something that leads to another page.
func (b *tab) follow(selector, text string) {
	b.t.Helper()
	require.Equal(b.t, 200, b.load(chromedp.MouseClickXY(b.pointAt(selector, text))), "%s %q", selector, text)
}

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

func (b *tab) url() string {
	b.t.Helper()
	return eval[string](b, `location.href`)
}

// texts returns what a reader sees of each element, with its white space folded.
func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, `[...document.querySelectorAll(%s)].filter((e) => e.checkVisibility()).map((e) => (e.innerText ?? e.textContent).replace(/\s+/g, " ").trim())`, selector)
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	texts := b.texts(selector)
	require.NotEmpty(b.t, texts, "%s has no visible %s", b.url(), selector)
	return texts[0]
}

var notInFileName = regexp.MustCompile(`\W+`)

// look holds the page to what every page must be: whole on the screen, self-contained, and free of recorded markup.
func (b *tab) look(name string) {
	b.t.Helper()
	if *pictures != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		require.NoError(b.t, err)
		file := notInFileName.ReplaceAllString(fmt.Sprint(b.t.Name(), " ", name), "-") + ".png"
		require.NoError(b.t, os.WriteFile(filepath.Join(*pictures, file), picture, 0o644))
	}
	assert.Zero(b.t, eval[int](b, `document.documentElement.scrollWidth - document.documentElement.clientWidth`), "%s is wider than the screen", name)
	assert.False(b.t, eval[bool](b, `Boolean(window.injected || document.querySelector(".injected"))`), "%s took recorded text for markup", name)
	assert.Empty(b.t, eval[[]string](b, `performance.getEntriesByType("resource").map((r) => r.name).filter((url) => new URL(url).origin !== location.origin)`), name)
}

// check is look, and allows no serious finding of axe-core, which takes seconds.
func (b *tab) check(name string) {
	b.t.Helper()
	b.look(name)
	// The items of a long list are alike, and axe-core takes seconds for each hundred, even if told to pass over them.
	const surplus = `:is(tbody, .steps, .reports, .entries, .plot, .lane, .popover, datalist) > :nth-child(n+16):not(.current)`
	b.do(chromedp.Evaluate[chromedp.Void](script(`document.querySelectorAll(%s).forEach((e) => e.remove())`, []string{surplus})), chromedp.Evaluate[chromedp.Void](axe))
	assert.Empty(b.t, eval[[]string](b, `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => violations
		.filter((v) => ["serious", "critical"].includes(v.impact))
		.map((v) => v.id + ": " + v.nodes[0].html.slice(0, 200) + " " + v.nodes[0].failureSummary))`), name)
}
