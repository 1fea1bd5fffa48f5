package image

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

const (
	image = "localhost/otelcol-agentcat:test"
	// storeVariable names Buildah's directory, and tells the test binary that it is inside its namespaces.
	storeVariable = "AGENTCAT_TEST_IMAGE_STORE"
	// Buildah keeps a cache here, whatever its flags say.
	systemStore = "/var/lib/containers"
)

// TestMain runs the tests in namespaces of their own. The image then listens on 0.0.0.0 and its usual ports in a network that
// has only loopback, and no process or mount outlives the tests.
func TestMain(m *testing.M) {
	if os.Getenv(storeVariable) == "" {
		if err := runIsolated(); err != nil {
			log.Fatalf("%v (these tests need root, buildah, ip and helm)", err)
		}
		return
	}
	if err := build(); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func runIsolated() error {
	store, err := os.MkdirTemp("", "image")
	if err != nil {
		return err
	}
	if os.Mkdir(systemStore, 0o700) == nil {
		defer func() { _ = os.Remove(systemStore) }()
	}
	const prepare = `ip link set lo up; mount -t tmpfs tmpfs /run; mount -t tmpfs tmpfs ` + systemStore + `; "$@"`
	cmd := exec.Command("unshare", append([]string{"--net", "--pid", "--mount-proc", "--kill-child", "sh", "-ec", prepare, "sh"}, os.Args...)...)
	cmd.Env = append(os.Environ(), storeVariable+"="+store, "TMPDIR="+store)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return errors.Join(cmd.Run(), os.RemoveAll(store))
}

func buildahCommand(args ...string) *exec.Cmd {
	store := os.Getenv(storeVariable)
	cmd := exec.Command("buildah", append([]string{"--root", store + "/root", "--runroot", "/run/storage", "--storage-driver=vfs"}, args...)...)
	cmd.Env = append(os.Environ(), "BUILDAH_ISOLATION=chroot", "CONTAINERS_CONF="+store+"/containers.conf")
	return cmd
}

func buildah(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := buildahCommand(args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("buildah %s: %w\n%s%s", strings.Join(args, " "), err, output, stderr.String())
	}
	return strings.TrimSpace(string(output)), nil
}

// The containers need no higher limits than the tests have, and none of this machine's proxies.
const containersConf = `[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
http_proxy = false
`

// golang stands in for the build stage's image. Its programs, Go and Go's caches are mounted from this machine.
const golang = `FROM scratch
COPY root /
ENV PATH=%s/bin:/usr/bin:/usr/sbin GOMODCACHE=%s GOCACHE=%s GOPATH=/go GOPROXY=off GOSUMDB=off GOTOOLCHAIN=local
`

const golangFiles = `mkdir -p golang/root/tmp && cd golang/root
for dir in bin sbin lib lib64; do ln -s usr/$dir $dir; done
install -D -m 644 /etc/ssl/certs/ca-certificates.crt etc/ssl/certs/ca-certificates.crt`

// build builds the repository's Dockerfile, unchanged.
func build() error {
	goEnv, err := exec.Command("go", "env", "GOROOT", "GOMODCACHE", "GOCACHE").Output()
	if err != nil {
		return err
	}
	dirs := strings.Split(string(goEnv), "\n")
	goRoot, modules, cache, store := dirs[0], dirs[1], dirs[2], os.Getenv(storeVariable)
	layout := exec.Command("sh", "-ec", golangFiles)
	layout.Dir, layout.Stderr = store, os.Stderr
	dockerfile, err := os.ReadFile("../../Dockerfile")
	if err := errors.Join(
		err, layout.Run(),
		os.WriteFile(store+"/containers.conf", []byte(containersConf), 0o600),
		os.WriteFile(store+"/golang/Dockerfile", fmt.Appendf(nil, golang, goRoot, modules, cache), 0o600),
	); err != nil {
		return err
	}
	_, from, _ := strings.Cut(string(dockerfile), "FROM ")
	if _, err := buildah("build", "--pull-never", "--tag", strings.Fields(from)[0], store+"/golang"); err != nil {
		return err
	}
	_, err = buildah("build", "--pull-never", "--tag", image,
		"--volume=/usr:/usr:ro", "--volume="+goRoot+":"+goRoot+":ro", "--volume="+modules+":"+modules, "--volume="+cache+":"+cache, "../..")
	return err
}
