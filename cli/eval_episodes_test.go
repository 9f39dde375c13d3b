package cli_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol/server"
	"github.com/wakegym/wakegym/scenario"
)

func TestEvalSavesEachEpisode(t *testing.T) {
	sandbox(t)
	succeed(t, "train --agent ppo --out run --steps 64 --envs 2 --hp validations=1 --hp validation_episodes=1")
	if err := os.Rename("run", "=run"); err != nil {
		t.Fatal(err)
	}
	const line = "eval --policy =run --against planner --episodes 6 --vary swim_speed=0.7,0.9 --out episodes.csv"
	report := result(t, line)
	refused(t, line, "exists")
	rows, err := csv.NewReader(bytes.NewReader(contents(t, "episodes.csv"))).ReadAll()
	if err != nil || len(rows) != 13 ||
		strings.Join(rows[0], " ") != "policy episode seed return steps success vary_swim_speed" {
		t.Fatalf("got %v, %v", rows, err)
	}
	total := 0.0
	for _, row := range rows[1:7] {
		x, _ := strconv.ParseFloat(row[3], 64)
		total += x
	}
	if rows[1][0] != "'=run" || math.Abs(total/6-report["mean_return"].(float64)) > 1e-9 {
		t.Errorf("the rows %v do not fit the report %v", rows, report)
	}
	for _, row := range rows[7:] {
		alone := result(t, "eval --policy planner --episodes 1 --first-seed "+row[2]+" --set swim_speed="+row[6])
		if fmt.Sprint("planner", alone["mean_return"], alone["mean_steps"], alone["success_rate"]) !=
			row[0]+strings.Join(row[3:6], " ") {
			t.Errorf("the episode of %v, played alone, gives %v", row, alone)
		}
	}
	if stdout, _, _ := try(t, line+" --force"); !strings.Contains(stdout, "  swim_speed=0.7") {
		t.Errorf("no row for a drawn value in\n%s", stdout)
	}
}

func TestThePlannerRunsWhereThereIsOne(t *testing.T) {
	sandbox(t)
	const line = "eval --policy planner --episodes 3"
	want := result(t, line)
	foreign := scenario.Builtin()[0]
	foreign.ID = "Foreign-v0"
	got := result(t, line+" --server "+startServer(t, env.Registry{foreign}))
	if got["mean_return"] != want["mean_return"] {
		t.Errorf("the server's planner gives %v, and this one %v", got, want)
	}

	url, stop, err := (&server.Server{Registry: append(scenario.Builtin(), foreign), NoPictures: true}).Start()
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	if got := result(t, line+" --server "+url); !reflect.DeepEqual(got, want) {
		t.Errorf("beside a server that gives no plans, the planner gives %v; want %v", got, want)
	}
	refused(t, line+" --env Foreign-v0 --server "+url, "no plans")
}
