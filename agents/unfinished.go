package agents

import "bufio"

// ReadUnfinished returns the recipe of the run that wrote a checkpoint, and its result so far. That has no policy
// before the run's first validation after training.
func ReadUnfinished(path string) (recipe Recipe, sofar Result, err error) {
	err = readCheckpoint(path, func(header checkpointHeader, _ *bufio.Reader) (err error) {
		recipe, sofar.Curve = header.Recipe, header.Curve
		if header.Best != nil {
			sofar.Policy, err = DecodePolicy(header.Best)
		}
		return err
	})
	return recipe, sofar, err
}
