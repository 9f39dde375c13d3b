package cli

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A bar shows progress on stderr: briskly on a terminal, sparingly in a log.
type bar struct {
	*progressbar.ProgressBar
	program *program
	period  time.Duration
	drawn   time.Time
	label   string
}

func (p *program) newBar(label string) *bar {
	b := &bar{program: p, period: 5 * time.Second, label: label}
	if file, ok := p.stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		b.period = 100 * time.Millisecond
	}
	return b
}

// show is cheap enough to call after every step.
func (b *bar) show(done, total int) {
	if done < total && time.Since(b.drawn) < b.period {
		return
	}
	b.drawn = time.Now()
	if b.ProgressBar == nil {
		b.ProgressBar = progressbar.NewOptions(total, progressbar.OptionSetWriter(b.program.stderr),
			progressbar.OptionSetWidth(24), progressbar.OptionShowElapsedTimeOnFinish())
	}
	b.Describe(b.label)
	_ = b.Set(done) // a bar that cannot be drawn is no reason to stop
}

// end moves to a new line, if the bar was drawn.
func (b *bar) end() {
	if b.ProgressBar != nil {
		b.program.remark("")
	}
}
