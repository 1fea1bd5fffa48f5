package child

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// The console sends Ctrl+C to the server as well. We only stay to see it out.
var relayed = []os.Signal{os.Interrupt}

// Init must come first in main.
func Init() {}

// family is a job object that holds the server and its descendants.
type family struct {
	job    windows.Handle
	server *os.Process
}

// startFamily starts the server even where Windows grants no job, as within some clients' own.
func startFamily(command exec.Cmd) (*exec.Cmd, family, error) {
	if isBatchFile(command.Path) {
		line, lineErr := batchCommandLine(command.Path, command.Args[1:])
		system, systemErr := windows.GetSystemDirectory()
		if err := cmp.Or(lineErr, systemErr); err != nil {
			return nil, family{}, err
		}
		command.Path, command.SysProcAttr = filepath.Join(system, "cmd.exe"), &syscall.SysProcAttr{CmdLine: line}
	}
	// Our children are born into this job, which Windows ends with us, however we end.
	_, _ = newJob(windows.CurrentProcess())
	if err := command.Start(); err != nil {
		return nil, family{}, err
	}
	f := family{server: command.Process}
	_ = command.Process.WithHandle(func(handle uintptr) { f.job, _ = newJob(windows.Handle(handle)) })
	return &command, f, nil
}

func newJob(process windows.Handle) (windows.Handle, error) {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	job, err := windows.CreateJobObject(nil, nil)
	if err == nil {
		_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
			uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	}
	if err == nil {
		err = windows.AssignProcessToJobObject(job, process)
	}
	if err != nil {
		return 0, err
	}
	return job, nil
}

func (family) relay(os.Signal) {}
func (f family) terminate()    { f.kill() }
func (family) release()        {}

func (f family) kill() {
	if windows.TerminateJobObject(f.job, 1) != nil {
		_ = f.server.Kill()
	}
}

func exitLike(state *os.ProcessState) { os.Exit(state.ExitCode()) }
