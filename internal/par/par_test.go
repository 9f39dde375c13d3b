package par

import (
	"runtime"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	runtime.GOMAXPROCS(4)
	goleak.VerifyTestMain(m)
}

func TestEachIterationRunsOnce(t *testing.T) {
	var team Team
	for round := range 2000 {
		counts := make([]int, round%19)
		team.Run(len(counts), func(i int) { counts[i]++ })
		for i, count := range counts {
			if count != 1 {
				t.Fatalf("round %d: iteration %d ran %d times", round, i, count)
			}
		}
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause, _ := recover().(string); !strings.Contains(cause, "seven") {
			t.Errorf("recovered %q", cause)
		}
	}()
	new(Team).Run(16, func(i int) {
		if i == 7 {
			panic("seven")
		}
	})
}
