package pages

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/hostguard"
	"github.com/otelcol-agentcat/collector/internal/listening"
)

const (
	// maxGatewayAddresses keeps the first page short when a gateway has hundreds of servers.
	maxGatewayAddresses = 8
	wrapperName         = "agentcat-stdio"
	// defaultEvents is where the wrapper posts unless it is told otherwise.
	defaultEvents = "http://127.0.0.1:4330"
	// tokenPlaceholder ends the address of an events endpoint that wants a path token.
	tokenPlaceholder = "/<path token>"
)

// welcomePage tells how to connect a server to this collector.
type welcomePage struct {
	Gateway []gatewayAddress
	// MoreServers counts the gateway's servers that are left out.
	MoreServers int64
	// Wrap and Export are commands for the reader's shell. They are empty if there is no events endpoint.
	Wrap, Export string
	NeedsToken   bool
}

type gatewayAddress struct {
	listening.Address
	// UsualPath says that the server's own path is unknown, and that URL ends in the usual one.
	UsualPath bool
}

func showWelcome(v *view) error {
	v.Title = "Connect a server"
	var p welcomePage
	for _, address := range v.addresses.All() {
		address.URL = reachable(address.URL, v.r.Host)
		switch {
		case address.Kind == listening.Events:
			p.setCommands(address.URL, hostguard.IsLoopback(hostguard.HostName(v.r.Host)))
		case len(p.Gateway) < maxGatewayAddresses:
			p.Gateway = append(p.Gateway, withPath(address))
		default:
			p.MoreServers++
		}
	}
	return v.render("welcome.html", p)
}

// setCommands uses the paths of this machine only for a local reader, who sits at it.
func (p *welcomePage) setCommands(events string, local bool) {
	sh := posixShell
	if local && runtime.GOOS == "windows" {
		sh = powerShell
	}
	base, needsToken := strings.CutSuffix(events, tokenPlaceholder)
	address := sh.word(base)
	if needsToken {
		address = fmt.Sprintf(sh.withToken, sh.word(base+"/"))
	}
	p.Wrap, p.Export, p.NeedsToken = wrapperName, sh.export+address, needsToken
	if path := wrapperOffPath(); local && path != "" {
		p.Wrap = sh.run + sh.word(path)
	}
	p.Wrap += " --wrap-all"
	if events != defaultEvents {
		p.Wrap += " --collector " + address
	}
}

// withPath completes the address of a gateway that passes every path on.
func withPath(address listening.Address) gatewayAddress {
	for _, text := range []string{address.URL, address.Upstream} {
		if u, err := url.Parse(text); err != nil || strings.Trim(u.Path, "/") != "" {
			return gatewayAddress{Address: address}
		}
	}
	address.URL = strings.TrimSuffix(address.URL, "/") + "/mcp"
	return gatewayAddress{Address: address, UsualPath: true}
}

// reachable replaces a host that stands for every interface with the one by which the reader came.
func reachable(address, readerHost string) string {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() != "" && !net.ParseIP(u.Hostname()).IsUnspecified() {
		return address
	}
	// The path stays as it is, since it may hold a placeholder for a token.
	return strings.Replace(address, u.Host, net.JoinHostPort(hostguard.HostName(readerHost), u.Port()), 1)
}

// wrapperOffPath returns the wrapper that came with this collector, unless its bare name finds it too.
func wrapperOffPath() string {
	collector, err := os.Executable()
	if err != nil {
		return ""
	}
	beside, err := exec.LookPath(filepath.Join(filepath.Dir(collector), wrapperName))
	if onPath, _ := exec.LookPath(wrapperName); err != nil || onPath == beside {
		return ""
	}
	return beside
}

// shell is how the reader's shell writes a command.
type shell struct {
	// quote stands for an apostrophe between apostrophes. run comes before a program's path, and export before the address.
	quote, run, export string
	// withToken makes an address end in the reader's own copy of the path token, which no page shows.
	withToken string
}

var (
	posixShell = shell{quote: `'\''`, export: "export AGENTCAT_API_URL=", withToken: `%s"${AGENTCAT_PATH_TOKEN:?}"`}
	powerShell = shell{quote: "''", run: "& ", export: "$env:AGENTCAT_API_URL = ", withToken: "(%s + $env:AGENTCAT_PATH_TOKEN)"}
	plainWord  = regexp.MustCompile(`^[\w./:-]+$`)
)

func (s shell) word(text string) string {
	if s == posixShell && plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", s.quote) + "'"
}
