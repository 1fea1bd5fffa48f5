package kube

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// The invented content of the user's Secrets. The token is one that YAML would take for a number.
const (
	Project          = "proj_1"
	PathToken        = "00123e4"
	User             = "dana"
	Password         = "not-a-real-password"
	DatabasePassword = `a: "b" #c $d`
)

// usersObjects are the Secrets and ConfigMaps that values may refer to.
var usersObjects = map[string]map[string]string{
	"Secret/otelcol-agentcat": {"AGENTCAT_PROJECT_ID": Project, "AGENTCAT_PATH_TOKEN": PathToken},
	"Secret/explorer-users":   {"htpasswd": User + ":" + Password + "\n"},
	"Secret/clickhouse":       {"password": strings.ReplaceAll(DatabasePassword, "$", "$$")},
	"Secret/docs":             {"key": "not-a-real-key"},
	"ConfigMap/my-servers":    {"servers.yaml": "- upstream: {endpoint: 'http://orders:3000/mcp'}\n"},
}

// Object is what the tests read of a Kubernetes object.
type Object struct {
	Kind     string
	Metadata struct {
		Name        string
		Annotations map[string]string
	}
	Data map[string]string
	Spec yaml.Node
}

// Decode returns the objects of a manifest by kind and name, such as Service/mcp.
func Decode(t testing.TB, manifest string) map[string]Object {
	t.Helper()
	objects := map[string]Object{}
	for documents := yaml.NewDecoder(strings.NewReader(manifest)); ; {
		var o Object
		err := documents.Decode(&o)
		if errors.Is(err, io.EOF) {
			return objects
		}
		require.NoError(t, err)
		require.NotContains(t, objects, o.Kind+"/"+o.Metadata.Name)
		objects[o.Kind+"/"+o.Metadata.Name] = o
	}
}

// Pod is how the kubelet starts the container.
type Pod struct {
	Args, Env []string
	// Files has the files of each ConfigMap and Secret, by where it is mounted.
	Files map[string]map[string]string
	// Claim is where the persistent volume is mounted.
	Claim   string
	FSGroup int
	// Grace is the time from SIGTERM to SIGKILL.
	Grace time.Duration
}

type reference struct{ Name, Key string }

type volume struct {
	Name      string
	ConfigMap *reference `yaml:"configMap"`
	Secret    *struct {
		Name string `yaml:"secretName"`
	}
}

type container struct {
	Args []string
	Env  []struct {
		Name, Value string
		From        *struct {
			Secret reference `yaml:"secretKeyRef"`
		} `yaml:"valueFrom"`
	}
	EnvFrom []struct {
		Secret reference `yaml:"secretRef"`
	} `yaml:"envFrom"`
	Mounts []struct {
		Name    string
		Path    string `yaml:"mountPath"`
		SubPath string `yaml:"subPath"`
	} `yaml:"volumeMounts"`
}

type statefulSet struct {
	Template struct {
		Spec struct {
			Containers   []container
			Volumes      []volume
			GraceSeconds int `yaml:"terminationGracePeriodSeconds"`
			Security     struct {
				FSGroup int `yaml:"fsGroup"`
			} `yaml:"securityContext"`
		}
	}
	Claims []Object `yaml:"volumeClaimTemplates"`
}

// PodOf returns the pod of the manifest's StatefulSet. The test fails if it refers to something that does not exist.
func PodOf(t testing.TB, manifest string) Pod {
	t.Helper()
	objects := Decode(t, manifest)
	var set statefulSet
	for _, o := range objects {
		if o.Kind == "StatefulSet" {
			require.NoError(t, o.Spec.Decode(&set))
		}
	}
	data := func(name string) map[string]string {
		if o, ok := objects[name]; ok {
			return o.Data
		}
		require.Contains(t, usersObjects, name)
		return usersObjects[name]
	}
	spec := set.Template.Spec
	require.Len(t, spec.Containers, 1)
	c := spec.Containers[0]
	pod := Pod{Args: c.Args, Files: map[string]map[string]string{}, FSGroup: spec.Security.FSGroup, Grace: time.Duration(spec.GraceSeconds) * time.Second}
	for _, source := range c.EnvFrom {
		for name, value := range data("Secret/" + source.Secret.Name) {
			pod.Env = append(pod.Env, name+"="+value)
		}
	}
	for _, variable := range c.Env {
		if variable.From != nil {
			secret := data("Secret/" + variable.From.Secret.Name)
			require.Contains(t, secret, variable.From.Secret.Key)
			variable.Value = secret[variable.From.Secret.Key]
		}
		pod.Env = append(pod.Env, variable.Name+"="+variable.Value)
	}
	for _, mount := range c.Mounts {
		require.Empty(t, mount.SubPath, "the kubelet never updates such a mount")
		switch i := slices.IndexFunc(spec.Volumes, func(v volume) bool { return v.Name == mount.Name }); {
		case i < 0:
			require.Equal(t, set.Claims[0].Metadata.Name, mount.Name)
			pod.Claim = mount.Path
		case spec.Volumes[i].ConfigMap != nil:
			pod.Files[mount.Path] = data("ConfigMap/" + spec.Volumes[i].ConfigMap.Name)
		default:
			pod.Files[mount.Path] = data("Secret/" + spec.Volumes[i].Secret.Name)
		}
	}
	return pod
}

// WriteFiles puts each volume's files under root, or updates them there. It does so as the kubelet does: each name is a link
// through ..data, which is swapped for one to a new directory.
func (p Pod) WriteFiles(t testing.TB, root string) {
	t.Helper()
	for mount, files := range p.Files {
		dir := filepath.Join(root, mount)
		version := filepath.Join(dir, ".."+rand.Text())
		require.NoError(t, os.MkdirAll(version, 0o755))
		require.NoError(t, errors.Join(os.Chmod(dir, 0o755), os.Chmod(version, 0o755)))
		for name, text := range files {
			file := filepath.Join(version, name)
			require.NoError(t, errors.Join(os.WriteFile(file, []byte(text), 0o644), os.Chmod(file, 0o644)))
			if err := os.Symlink("..data/"+name, filepath.Join(dir, name)); !errors.Is(err, os.ErrExist) {
				require.NoError(t, err)
			}
		}
		require.NoError(t, os.Symlink(filepath.Base(version), filepath.Join(dir, "..next")))
		require.NoError(t, os.Rename(filepath.Join(dir, "..next"), filepath.Join(dir, "..data")))
	}
}
