package bench

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wakegym/wakegym/agents"
)

const policyExtension = ".safetensors"

// storedPolicy returns the policy that an earlier run of the cell has left, and what a result of
// that run says of its training. It returns nil unless this program would train the cell in the same way.
// The result may be that of a test which the suite no longer has.
func (r Run) storedPolicy(c *Cell) (*agents.NetworkPolicy, Result) {
	file, err := os.ReadFile(r.file(c, policyExtension))
	if err != nil {
		return nil, Result{}
	}
	policy, err := agents.DecodePolicy(file)
	if err != nil {
		return nil, Result{}
	}
	key, digest := c.trainingKey(), shortHash(string(file))
	cells := os.DirFS(filepath.Join(r.Out, "cells"))
	names, _ := fs.Glob(cells, c.Name()+"[.@]*json") // a cell's name has no pattern in it
	for _, name := range names {
		var result Result
		data, _ := fs.ReadFile(cells, name) // what cannot be read is no JSON either
		if json.Unmarshal(data, &result) != nil || result.Training != key || result.Policy != digest {
			continue
		}
		result.EvalOptions, result.Error, result.tested = nil, "", tested{}
		if r.checkReusable(c, &result) == nil {
			return policy, result
		}
	}
	return nil, Result{}
}
