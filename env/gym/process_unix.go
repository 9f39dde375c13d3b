//go:build unix

package gym

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// leadSession keeps the terminal, and its Ctrl-C, from the command, which then leads a process group.
func leadSession(command *exec.Cmd) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return nil
}

func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // it fails if the group is empty
}

// spinUntilReadable keeps the thread busy until a read would return at once, or for at most the limit.
func spinUntilReadable(pipe *os.File, limit time.Duration) {
	raw, _ := pipe.SyscallConn()               // which fails only for nil
	_ = raw.Control(func(descriptor uintptr) { // a failure shows in the read
		wanted := []unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLIN}}
		for began := time.Now(); time.Since(began) < limit; {
			if ready, _ := unix.Poll(wanted, 0); ready > 0 {
				return
			}
		}
	})
}
