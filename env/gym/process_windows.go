package gym

import (
	"errors"
	"os"
	"os/exec"
	"time"
)

func leadSession(*exec.Cmd) error {
	return errors.New("a simulator's workers need Linux or macOS; on Windows, run wakegym in WSL")
}

func killGroup(*os.Process) {}

func spinUntilReadable(*os.File, time.Duration) {}
