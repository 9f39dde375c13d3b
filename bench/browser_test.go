//go:build browser

package bench

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env/evaluation"
)

var screenshots = flag.String("screenshots", "", "save the report, its screenshots and its PDF in this directory")

// crowdedSuite has each environment, a wide table, a sweep, twenty methods, long names and text that looks like markup.
func crowdedSuite() string {
	suite := `title = "<img src=x onerror=document.title='run'> & </title>"
steps = 8000
seeds = 3
episodes = 20
baselines = ["random"]
agent = [{ algorithm = "ppo" }]
scenario = [
	{ env = "Vortex400-v0" }, { env = "VortexChaos-v0" }, { env = "Sink-v0" },
	{ name = "drag", env = "Cylinder-v0", options = { grid = 14 } },
	{ name = "swept", env = "Vortex-v0", sweep = { swim_speed = [0.1, 1, 5], flow = ["re100", "re400"] } },
	{ name = "` + strings.Repeat("long", 16) + `", env = "Vortex-v0" },
`
	for i := range 19 {
		suite += fmt.Sprintf("{ name = 'method-%d', env = 'Vortex-v0' },\n", i)
	}
	return suite + `]
[[comparison]]
title = "<script>document.title='run'</script>"
scenarios = ["drag"]
published.ppo = { drag_reduction = 0.08, mean_lift = 0, mean_return = 1 }`
}

// fillWithCurves stores a result with every metric and a learning curve for each test.
func fillWithCurves(t *testing.T, run Run) {
	for i, c := range run.tests {
		score := &evaluation.Score{EpisodeMetrics: map[string][]float64{}}
		for k := range c.episodes.Episodes {
			value := float64((7*i+k*k)%23) / 23
			score.Returns, score.Steps = append(score.Returns, -1000*value), append(score.Steps, 1)
			score.Successes = append(score.Successes, value > 0.2)
			for _, metric := range c.test.Spec.Metrics {
				score.EpisodeMetrics[metric.Name] = append(score.EpisodeMetrics[metric.Name], value)
			}
		}
		result := Result{tested: tested{Score: score}}
		for steps := 0; steps <= c.steps && c.learns(); steps += 800 {
			rate := float64(steps*(1+i%28)) / 8000 / 28
			point := evaluation.Summary{MeanReturn: rate, SuccessRate: &rate, Metrics: map[string]float64{}}
			for _, metric := range c.test.Spec.Metrics {
				point.Metrics[metric.Name] = rate
			}
			result.Curve = append(result.Curve, validation{steps, point})
		}
		expect(t, run.save(c, result), "")
	}
}

// inspector is a page that shows the report in a frame of some width, and lists what is wrong with it. It is given
// that width, and the least height of text in pixels. A chart's smallest text is 1/30 of its width, and a scene's 1/36.
const inspector = `<body style="margin: 0"><pre id="faults"></pre>
<iframe src="%s" width="%d" height="8000" style="border: 0"></iframe><script>
onload = () => {
  const page = frames[0].document, least = %d, found = [];
  if (page.title === "run" || page.scripts.length) found.push("text was taken for markup");
  if (page.documentElement.scrollWidth > page.documentElement.clientWidth) found.push("the page is too wide");
  for (const element of page.querySelectorAll("body *")) {
    const size = parseFloat(getComputedStyle(element).fontSize);
    if (size < least) found.push(element.tagName + " has text of " + size);
  }
  for (const image of page.images) {
    const size = image.width / (image.src.startsWith("data:image/svg") ? 30 : 36);
    if (!image.naturalWidth || !image.src.startsWith("data:") || size < 0.8 * least)
      found.push(image.alt + " is illegible");
  }
  faults.textContent = "images: " + page.images.length + ", findings: " +
    page.querySelectorAll("h2 + .finding").length + ", faults: " + [...new Set(found)];
};
</script>`

func chromium(t *testing.T, arguments ...string) string {
	t.Helper()
	flags := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking " +
		"--disable-component-update --disable-sync --hide-scrollbars --no-proxy-server --user-data-dir=" + t.TempDir())
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // or it will not start
	}
	output, err := exec.Command(cmp.Or(os.Getenv("CHROMIUM"), "chromium"), append(flags, arguments...)...).Output()
	expect(t, err, "")
	return string(output)
}

func TestTheReportInABrowser(t *testing.T) {
	run := newRun(t, crowdedSuite())
	run.Out = cmp.Or(*screenshots, run.Out)
	expect(t, run.Prepare(), "")
	fillWithCurves(t, run)
	expect(t, run.Report(io.Discard), "")
	page, err := os.ReadFile(filepath.Join(run.Out, "report.html"))
	expect(t, err, "")
	files := httptest.NewServer(http.FileServer(http.Dir(run.Out)))
	defer files.Close()

	// On paper, the rules for print hold on a page 190 mm wide.
	asPrinted := strings.NewReplacer("@media print", "@media all", "@media screen", "@media print")
	write(t, run, asPrinted.Replace(string(page)), filepath.Join(run.Out, "printed.html"))
	for _, view := range []struct {
		page         string
		width, least int
	}{{"report.html", 1280, 12}, {"report.html", 390, 12}, {"printed.html", 718, 10}} {
		write(t, run, fmt.Sprintf(inspector, view.page, view.width, view.least), filepath.Join(run.Out, "inspector.html"))
		arguments := []string{"--dump-dom", files.URL + "/inspector.html"}
		if *screenshots != "" {
			arguments = append(arguments, fmt.Sprintf("--window-size=%d,8000", view.width),
				fmt.Sprintf("--screenshot=%s/report-%d.png", run.Out, view.width))
		}
		got := regexp.MustCompile(`images: \d[^<]*`).FindString(chromium(t, arguments...))
		if want := "images: 45, findings: 6, faults: "; got != want {
			t.Errorf("%s at %d pixels has %q, want %q", view.page, view.width, got, want)
		}
	}
	pdf := filepath.Join(run.Out, "report.pdf")
	chromium(t, "--no-pdf-header-footer", "--print-to-pdf="+pdf, files.URL+"/report.html")
	printed, err := os.ReadFile(pdf)
	expect(t, err, "")
	if pages := strings.Count(string(printed), "/Type /Page\n"); pages < 6 || pages > 30 {
		t.Errorf("the PDF has %d pages", pages)
	}
}
