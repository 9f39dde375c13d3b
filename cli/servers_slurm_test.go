//go:build slurm

package cli_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/wakegym/wakegym/protocol/client"
)

// A trainingJob is scripts/train.sbatch on the two nodes of the cluster of make test-slurm.
type trainingJob struct {
	*testing.T
	id string
}

func submitTraining(t *testing.T, script, line string) trainingJob {
	os.Remove("job.log")
	arguments := append([]string{"--parsable", "--output=job.log", script}, strings.Fields(line)...)
	job := trainingJob{t, slurmCommand(t, "sbatch", arguments...)[0]}
	t.Cleanup(func() { _ = exec.Command("scancel", job.id).Run() }) // it should have ended
	return job
}

// finish waits for the job's end, checks that it has cleaned up, and returns its log.
func (j trainingJob) finish(wantState string) string {
	j.Helper()
	for len(slurmCommand(j.T, "squeue", "--noheader", "--jobs="+j.id)) > 0 {
		time.Sleep(200 * time.Millisecond)
	}
	log := string(contents(j.T, "job.log"))
	state := slurmCommand(j.T, "squeue", "--noheader", "--states=all", "--format=%T", "--jobs="+j.id)[0]
	if left, _ := filepath.Glob(".wakegym-*"); state != wantState || left != nil {
		j.Fatalf("the job is %s, and leaves %q:\n%s", state, left, log)
	}
	return log
}

func TestSlurmTrainsOnOneServerPerNode(t *testing.T) {
	script, _ := filepath.Abs("../scripts/train.sbatch")
	self, _ := os.Executable()
	sandbox(t)
	t.Setenv("WAKEGYM_BINARY", self)
	t.Setenv(asProgram, "1")

	log := submitTraining(t, script, "--flow mine=missing.flow").finish("FAILED")
	if !strings.Contains(log, "missing.flow") || !strings.Contains(log, "did not start") {
		t.Errorf("a server that cannot start gives\n%s", log)
	}

	const run = " --agent ppo --steps 150000 --envs 7 --hp validations=2 --hp validation_episodes=10"
	job := submitTraining(t, script, "--max-envs 300 --out spread"+run)
	awaitFile(t, "spread/checkpoint", 1)
	urls := regexp.MustCompile(`node\d serves at (wss://\S+)`).FindAllStringSubmatch(string(contents(t, "job.log")), -1)
	secrets, _ := filepath.Glob(".wakegym-*")
	if len(urls) != 2 || len(secrets) != 1 {
		t.Fatalf("the servers are %q, and the secrets in %q", urls, secrets)
	}
	info, _ := os.Stat(secrets[0])
	if onDisk, _ := filepath.Glob(secrets[0] + "/[tk]*"); info.Mode().Perm() != 0o700 || onDisk != nil {
		t.Errorf("the folder of secrets has the mode %v, and still holds %q", info.Mode(), onDisk)
	}
	refused(t, "eval --policy random --ca-file "+secrets[0]+"/cert.pem --server "+urls[1][1], "401")
	slurmCommand(t, "scancel", "--batch", "--signal=TERM", job.id) // as before the time limit
	if log := job.finish("FAILED"); !strings.Contains(log, "--resume") {
		t.Errorf("a job that is told to stop gives\n%s", log)
	}
	for _, url := range urls {
		if _, err := (client.Client{URL: url[1]}).List(); err == nil || !strings.Contains(err.Error(), "refused") {
			t.Errorf("after the job, %s gives %v", url[1], err)
		}
	}

	submitTraining(t, script, "--resume --out spread").finish("COMPLETED")
	succeed(t, "train --out local"+run)
	if !bytes.Equal(contents(t, "spread/policy.safetensors"), contents(t, "local/policy.safetensors")) {
		t.Error("the cluster trains another policy than this process")
	}
}
