package scenario

import "github.com/wakegym/wakegym/env"

// tuned returns, by agent, the settings that suit a built-in environment better
// than the agent's defaults, which were chosen on Vortex-v0.
func tuned(id string) map[string]env.Values {
	return map[string]map[string]env.Values{}[id]
}
