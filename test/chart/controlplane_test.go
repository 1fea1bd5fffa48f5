package chart

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/test/internal/kube"
)

const kubeconfig = `apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: apiserver.crt}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
`

// controlPlane is Kubernetes without nodes, on loopback: the API server, its etcd, and the controller of StatefulSets.
type controlPlane struct{ dir string }

func startControlPlane(t *testing.T) controlPlane {
	c := controlPlane{t.TempDir()}
	address, etcd, peers, token := harness.FreeAddress(t), "http://"+harness.FreeAddress(t), "http://"+harness.FreeAddress(t), rand.Text()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	for name, content := range map[string][]byte{
		"accounts.key": pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
		"tokens.csv":   []byte(token + ",test,test,system:masters\n"),
		"kubeconfig":   fmt.Appendf(nil, kubeconfig, address, token),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(c.dir, name), content, 0o600))
	}
	c.run(t, "etcd", "--data-dir=etcd", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	host, port, _ := net.SplitHostPort(address)
	c.run(t, "kube-apiserver", "--etcd-servers="+etcd, "--cert-dir=.", "--bind-address="+host, "--advertise-address="+host, "--secure-port="+port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-account-issuer=test", "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
		"--disable-admission-plugins=ServiceAccount")
	c.until(t, "", "ok", "get", "--raw=/readyz")
	c.run(t, "kube-controller-manager", "--kubeconfig=kubeconfig", "--controllers=statefulset", "--leader-elect=false", "--secure-port=0")
	return c
}

// run keeps a program running until the test ends.
func (c controlPlane) run(t *testing.T, name string, args ...string) {
	var output strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, &output, &output
	require.NoError(t, cmd.Start(), "this needs %s on PATH", name)
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("The output of %s ends:\n%s", name, output.String()[max(0, output.Len()-1500):])
		}
	})
}

func (c controlPlane) flags(namespace string) []string {
	return []string{"--kubeconfig=" + filepath.Join(c.dir, "kubeconfig"), "--namespace=" + namespace}
}

func (c controlPlane) kubectl(t *testing.T, namespace, input string, args ...string) (string, error) {
	cmd := exec.CommandContext(harness.Context(t), "kubectl", append(c.flags(namespace), args...)...)
	require.NoError(t, cmd.Err, "this needs kubectl on PATH")
	cmd.Env, cmd.Stdin = []string{"HOME=" + c.dir}, strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// until waits for kubectl to print what is wanted.
func (c controlPlane) until(t *testing.T, namespace, want string, args ...string) {
	t.Helper()
	for deadline := time.Now().Add(harness.Patience); ; time.Sleep(250 * time.Millisecond) {
		got, _ := c.kubectl(t, namespace, "", args...)
		if got == want || time.Now().After(deadline) {
			require.Equal(t, want, got)
			return
		}
	}
}

// apply refuses unknown and repeated fields, and anything that the server warns of.
func (c controlPlane) apply(t *testing.T, namespace, manifest string, flags ...string) (string, error) {
	return c.kubectl(t, namespace, manifest, append([]string{"apply", "--validate=strict", "--warnings-as-errors", "--filename=-"}, flags...)...)
}

func (c controlPlane) mustApply(t *testing.T, namespace, manifest string) {
	t.Helper()
	output, err := c.apply(t, namespace, manifest)
	require.NoError(t, err, output)
}

// namespace makes one that admits only pods of the strictest Pod Security Standard.
func (c controlPlane) namespace(t *testing.T, name string) string {
	c.mustApply(t, "", `apiVersion: v1
kind: Namespace
metadata:
  name: `+name+`
  labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}`)
	return name
}

func (c controlPlane) helm(t *testing.T, namespace, values string, args ...string) string {
	t.Helper()
	output, err := kube.Helm(t, values, append(args, c.flags(namespace)...)...)
	require.NoError(t, err, output)
	return output
}
