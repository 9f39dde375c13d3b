package gym

import (
	"io"
	"strings"
	"sync"
	"unicode"
)

const (
	// reportBytes keeps a failure within the length at which a batch cuts its message.
	reportBytes = 3900
	// tailBytes has room for the stack that the keeper writes last, and for a little before it.
	tailBytes = 2500
)

// An output keeps the end of what a worker prints, for the report of its failure.
type output struct {
	log io.Writer // or nil

	mu   sync.Mutex // guards last
	last []byte
}

func (o *output) Write(text []byte) (int, error) {
	if o.log != nil {
		_, _ = o.log.Write(text) // a full disk must not stop the simulator
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.last = append(o.last, text[max(0, len(text)-tailBytes):]...)
	o.last = append(o.last[:0], o.last[max(0, len(o.last)-tailBytes):]...)
	return len(text), nil
}

func (o *output) tail() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.last)
}

// report words a failure, and what the worker printed before it. It keeps the first line and the end of a long
// traceback, and lets no control codes reach a terminal.
func report(failure, printed string) string {
	text, traceback, _ := strings.Cut(strings.TrimSpace(failure), "\n")
	if traceback != "" {
		text += "\n" + keepEnd(traceback, reportBytes*3/4)
	}
	const heading = "\nIts last output was:\n"
	if printed = strings.TrimSpace(printed); printed != "" {
		text += heading + keepEnd(printed, max(0, reportBytes-len(text)-len(heading)))
	}
	return strings.Map(func(c rune) rune {
		if c == '\n' || c == '\t' || unicode.IsPrint(c) {
			return c
		}
		return ' '
	}, text)
}

func keepEnd(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return "..." + text[len(text)-bytes:]
}
