//go:build unix

package gym

import (
	"os"
	"os/exec"
	"syscall"
)

// leadSession keeps the terminal, and its Ctrl-C, from the command, which then leads a process group.
func leadSession(command *exec.Cmd) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return nil
}

func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // it fails if the group is empty
}
