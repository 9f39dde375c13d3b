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

	// The bar's first drawing, from which the time left is estimated.
	began      time.Time
	doneBefore int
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
			progressbar.OptionSetWidth(20), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionShowDescriptionAtLineEnd())
		b.began, b.doneBefore = b.drawn, done
	}
	// The library's own estimate goes wrong when the bar is seldom drawn.
	elapsed := b.drawn.Sub(b.began)
	clock := elapsed.Round(time.Second).String()
	if done > b.doneBefore && done < total {
		left := time.Duration(float64(elapsed) * float64(total-done) / float64(done-b.doneBefore))
		clock += ", " + left.Round(time.Second).String() + " left"
	}
	b.Describe(b.label + " [" + clock + "]")
	_ = b.Set(done) // a bar that cannot be drawn is no reason to stop
}

// end moves to a new line, if the bar was drawn.
func (b *bar) end() {
	if b.ProgressBar != nil {
		b.program.remark("")
	}
}
