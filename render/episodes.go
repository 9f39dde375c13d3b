package render

import (
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
)

// A Panel shows how episodes of one seed ended: the scene of the first, and the path of each.
type Panel struct {
	Title    string
	Episodes []Episode
}

// An Episode is one that a policy played in a problem.
type Episode struct {
	Policy  string
	Problem env.Problem
	pool.Episode
}

// view plays the episode on a task that lasts as long as the call. A task may be dear, so only one is open at a time.
func (e *Episode) view(use func(*pool.Viewer)) error {
	viewer, err := pool.NewViewer(e.Problem)
	if err != nil {
		return err
	}
	defer viewer.Close()
	if err := viewer.Seek(e.Episode); err != nil {
		return err
	}
	use(viewer)
	return nil
}

// Episodes draws panels in two columns, above the scale of their colours and a legend of what they show.
func Episodes(title string, panels []Panel) ([]byte, error) {
	tiles := make([]tile, len(panels))
	for i, panel := range panels {
		t := &tiles[i]
		t.title = panel.Title
		for k, episode := range panel.Episodes {
			err := episode.view(func(viewer *pool.Viewer) {
				t.trails = append(t.trails, Trail{Name: episode.Policy, Points: viewer.Trail})
				if k == 0 {
					t.scene, t.episode = viewer.Scene(), &episode
				}
			})
			if err != nil {
				return nil, err
			}
		}
		t.scale = scaleOf(t.scene)
	}
	if len(tiles) > 0 && tiles[0].scene.Image == nil && title != "" {
		title += ", at the last step"
	}
	return drawSheet(title, tiles, 2)
}
