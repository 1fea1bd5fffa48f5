package release

import (
	"debug/buildinfo"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/version"
)

var all = flag.Bool("all", false, "pack every platform, and not one for each system")

var programs = []string{"otelcol-agentcat", "agentcat-stdio", "agentcat-redact", "agentcat-replay", "agentcat-check"}

func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s:\n%s", command, output)
	return string(output)
}

func names(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func stem(platform string) string {
	return "otelcol-agentcat_" + version.Version + "_" + strings.Replace(platform, "/", "_", 1)
}

func TestRelease(t *testing.T) {
	repository, dist := harness.Path(t, "."), t.TempDir()
	platforms := []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	command := []string{"make", "release", "DIST=" + dist}
	if !*all {
		// A first build takes minutes for each platform.
		platforms = []string{"linux/" + runtime.GOARCH, "darwin/arm64", "windows/amd64"}
		command = append(command, "PLATFORMS="+strings.Join(platforms, " "))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dist, "otelcol-agentcat_0.1.0_linux_amd64.tar.gz"), []byte("left over"), 0o600))
	run(t, repository, command...)

	archives := map[string]string{}
	for _, platform := range platforms {
		if strings.HasPrefix(platform, "windows/") {
			archives[stem(platform)+".zip"] = platform
		} else {
			archives[stem(platform)+".tar.gz"] = platform
		}
	}
	checkSums(t, dist, archives)
	for archive, platform := range archives {
		t.Run(archive, func(t *testing.T) { checkArchive(t, filepath.Join(dist, archive), platform) })
	}

	t.Run("make dist adds a tar.gz, for Windows too", func(t *testing.T) {
		const platform = "windows/amd64"
		run(t, repository, "env", "GOOS=windows", "GOARCH=amd64", "make", "dist", "DIST="+dist)
		archives[stem(platform)+".tar.gz"] = platform
		checkSums(t, dist, archives)
		checkArchive(t, filepath.Join(dist, stem(platform)+".tar.gz"), platform)
	})
}

// checkSums checks that dist has these archives, the checksum of each, and nothing else.
func checkSums(t *testing.T, dist string, archives map[string]string) {
	files, verdicts := []string{"checksums.txt"}, []string{}
	for archive := range archives {
		files, verdicts = append(files, archive), append(verdicts, archive+": OK\n")
	}
	require.ElementsMatch(t, files, names(t, dist))
	assert.ElementsMatch(t, verdicts, slices.Collect(strings.Lines(run(t, dist, "shasum", "-a", "256", "--check", "checksums.txt"))))
}

func checkArchive(t *testing.T, archive, platform string) {
	system, architecture, _ := strings.Cut(platform, "/")
	dir, extension := t.TempDir(), map[string]string{"windows": ".exe"}[system]
	if filepath.Ext(archive) == ".zip" {
		run(t, dir, "unzip", "-q", archive)
	} else {
		run(t, dir, "tar", "-xzf", archive)
	}
	require.Equal(t, []string{stem(platform)}, names(t, dir))
	dir = filepath.Join(dir, stem(platform))

	contents := []string{"CHANGELOG.md", "LICENSE", "README.md", "configs", "deploy", "docs"}
	for _, name := range contents {
		run(t, dir, "diff", "-r", "-x", "configs.go", name, harness.Path(t, name))
	}
	for _, class := range []string{"connector", "exporter", "extension", "processor", "receiver"} {
		contents = append(contents, class)
		for _, component := range names(t, harness.Path(t, class)) {
			reference := class + "/" + component + "/README.md"
			run(t, dir, "diff", reference, harness.Path(t, reference))
		}
	}
	contents = append(contents, "THIRD_PARTY_LICENSES")
	licenses, err := os.ReadFile(filepath.Join(dir, "THIRD_PARTY_LICENSES"))
	require.NoError(t, err)
	for _, program := range programs {
		contents = append(contents, program+extension)
		file := filepath.Join(dir, program+extension)
		assert.True(t, isExecutable(t, file, system, architecture), "%s is for another processor", program)
		info, err := buildinfo.ReadFile(file)
		require.NoError(t, err)
		for _, module := range info.Deps {
			listed := module.Replace != nil || strings.Contains(string(licenses), "======== "+module.Path+"@"+module.Version+": ")
			assert.True(t, listed, "%s links %s, whose licence is missing", program, module.Path)
		}
		assert.Subset(t, info.Settings, []debug.BuildSetting{{Key: "GOOS", Value: system}, {Key: "CGO_ENABLED", Value: "0"}, {Key: "-trimpath", Value: "true"}})
		if platform == runtime.GOOS+"/"+runtime.GOARCH {
			assert.Equal(t, program+" version "+version.Version+"\n", run(t, dir, file, "--version"))
		}
	}
	assert.ElementsMatch(t, contents, names(t, dir))
	if platform == runtime.GOOS+"/"+runtime.GOARCH {
		// The demo fails unless a task's events pass through the collector to its stand-in for AgentCat.
		assert.Contains(t, run(t, harness.Path(t, "."), "go", "run", "./examples/demo", "-collector", filepath.Join(dir, programs[0])), `"password":"[redacted]"`)
	}
}

// isExecutable fails the test unless the file has the system's format, and reports whether it is for that processor.
func isExecutable(t *testing.T, name, system, architecture string) bool {
	file, err := os.Open(name)
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	if system == "windows" {
		f, err := pe.NewFile(file)
		require.NoError(t, err)
		return f.Machine == map[string]uint16{"amd64": pe.IMAGE_FILE_MACHINE_AMD64, "arm64": pe.IMAGE_FILE_MACHINE_ARM64}[architecture]
	}
	info, err := file.Stat()
	require.NoError(t, err)
	require.NotZero(t, info.Mode()&0o100, "%s cannot be run", name)
	if system == "darwin" {
		f, err := macho.NewFile(file)
		require.NoError(t, err)
		return f.Cpu == map[string]macho.Cpu{"amd64": macho.CpuAmd64, "arm64": macho.CpuArm64}[architecture]
	}
	f, err := elf.NewFile(file)
	require.NoError(t, err)
	require.Nil(t, f.Section(".interp"), "%s needs a C library", name)
	return f.Machine == map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[architecture]
}
