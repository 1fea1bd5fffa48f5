package soak

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

var diskMiB = flag.Int("disk", 256, "size of the collector's file system, in MiB of memory")

// inNamespace is set in the environment of a test process that has mounts of its own.
const inNamespace = "SOAK_IN_NAMESPACE"

// TestMain runs the test again in a user and mount namespace. There it needs no privilege to mount a tmpfs,
// and leaves none behind. Where namespaces are not allowed, it runs without.
func TestMain(m *testing.M) {
	if os.Getenv(inNamespace) == "" {
		cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), inNamespace+"=1"), os.Stdout, os.Stderr
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		if cmd.Start() == nil {
			_ = cmd.Wait() // the exit code tells
			os.Exit(cmd.ProcessState.ExitCode())
		}
	}
	os.Exit(m.Run())
}

type diskState string

const (
	diskWorks   diskState = "works"
	diskFull    diskState = "is full"
	diskLimited diskState = "limits the size of files"
)

var diskStates = []diskState{diskWorks, diskWorks, diskWorks, diskWorks, diskFull, diskFull, diskLimited}

// disk holds what the collector stores. Without a file system of its own it cannot be filled, and a limit on files stands in for that.
type disk struct {
	t       *testing.T
	dir     string
	mounted bool
	limit   uint64
}

func newDisk(t *testing.T) *disk {
	d := &disk{t: t, dir: t.TempDir(), limit: unix.RLIM_INFINITY}
	if d.mounted = os.Getenv(inNamespace) != "" && unix.Mount("tmpfs", d.dir, "tmpfs", 0, fmt.Sprintf("size=%dm", *diskMiB)) == nil; d.mounted {
		t.Cleanup(func() { require.NoError(t, unix.Unmount(d.dir, unix.MNT_DETACH)) })
	}
	return d
}

func (d *disk) spoolDir() string { return filepath.Join(d.dir, "spool") }

func (d *disk) free() int64 {
	var stat unix.Statfs_t
	require.NoError(d.t, unix.Statfs(d.dir, &stat))
	return int64(stat.Bavail) * stat.Bsize
}

func (d *disk) ballast() string { return filepath.Join(d.dir, "ballast") }

func (d *disk) String() string {
	if d.mounted {
		return fmt.Sprintf("a tmpfs of %d MiB that was really filled", *diskMiB)
	}
	return "no tmpfs could be mounted, so the disk was never really full"
}

func (d *disk) set(state diskState, pid int, random *rand.Rand) {
	slack := random.Int64N(3) * random.Int64N(512<<10)
	require.NoError(d.t, os.RemoveAll(d.ballast()))
	switch d.limit = unix.RLIM_INFINITY; {
	case state == diskFull && d.mounted:
		d.fill(slack)
	case state != diskWorks:
		// This may be less than the file has, so that only some of its pages can be written.
		d.limit = uint64(64<<10 + 4*slack)
	}
	d.apply(pid)
}

// fill leaves about so many bytes free.
func (d *disk) fill(free int64) {
	file, err := os.Create(d.ballast())
	require.NoError(d.t, err)
	size := int64(0)
	for step := int64(16 << 20); step >= 4096; {
		if err := unix.Fallocate(int(file.Fd()), 0, size, step); errors.Is(err, unix.ENOSPC) {
			step /= 2
		} else if !errors.Is(err, unix.EINTR) {
			require.NoError(d.t, err)
			size += step
		}
	}
	require.NoError(d.t, file.Truncate(max(size-free, 0)))
	require.NoError(d.t, file.Close())
}

// apply gives a process the limit on files.
func (d *disk) apply(pid int) {
	require.NoError(d.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: d.limit, Max: unix.RLIM_INFINITY}, nil))
}
