//go:build ignore

// Generate solves the wake at each Reynolds number among its arguments and
// writes it into the folder wakes.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/wakegym/wakegym/env/flow"
)

func main() {
	log.SetFlags(0)
	for _, reynolds := range os.Args[1:] {
		if err := generate(reynolds); err != nil {
			log.Fatal(err)
		}
	}
}

func generate(number string) error {
	reynolds, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return err
	}
	wake, shedding, err := flow.Solve(context.Background(), reynolds, nil)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if _, err := wake.WriteTo(&file); err != nil {
		return err
	}
	fmt.Printf("re%s: St %.4f, mean Cd %.3f, Cl amplitude %.3f, %d bytes, digest %s\n",
		number, shedding.Strouhal, shedding.MeanDrag, shedding.LiftAmplitude, file.Len(), wake.Digest())
	return os.WriteFile("wakes/re"+number+".flow", file.Bytes(), 0o644)
}
