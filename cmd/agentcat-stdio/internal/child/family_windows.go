package child

import (
	"fmt"
	"os"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// The console sends Ctrl+C to the server as well. We only stay to see it out.
var relayed = []os.Signal{os.Interrupt}

// Init must come first in main.
func Init() {}

// family is a job object that holds the server and its descendants.
type family struct{ job windows.Handle }

func startFamily(server *exec.Cmd) (family, error) {
	// Our children are born into this job, which Windows ends with us, however we end.
	if _, err := newJob(windows.CurrentProcess()); err != nil {
		return family{}, err
	}
	if err := server.Start(); err != nil {
		return family{}, err
	}
	var f family
	var jobErr error
	if err := server.Process.WithHandle(func(handle uintptr) { f.job, jobErr = newJob(windows.Handle(handle)) }); err != nil {
		return family{}, err
	}
	return f, jobErr
}

func newJob(process windows.Handle) (windows.Handle, error) {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	job, err := windows.CreateJobObject(nil, nil)
	if err == nil {
		_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	}
	if err == nil {
		err = windows.AssignProcessToJobObject(job, process)
	}
	if err != nil {
		return 0, fmt.Errorf("job object: %w", err)
	}
	return job, nil
}

func (family) relay(os.Signal) {}
func (f family) terminate()    { f.kill() }
func (f family) kill()         { _ = windows.TerminateJobObject(f.job, 1) }
func (family) release()        {}

func exitLike(state *os.ProcessState) { os.Exit(state.ExitCode()) }
