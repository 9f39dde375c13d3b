package shell_test

import (
	"os/exec"
	"testing"

	"github.com/wakegym/wakegym/internal/shell"
)

func TestAShellReadsBackWhatWasQuoted(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	for _, text := range []string{"", "runs/a=1,b", "two words", "it's", "$HOME `id` *", "a\nb", "word\n", "~", `\`} {
		got, err := exec.Command("sh", "-c", "printf '[%s]' "+shell.Quote(text)).Output()
		if err != nil || string(got) != "["+text+"]" {
			t.Errorf("%q comes back as %q: %v", text, got, err)
		}
	}
}
