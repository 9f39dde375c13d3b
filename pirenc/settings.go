// Package pirenc is the physics-informed representation (PIR) of Feng et al.: an
// encoder that turns a window of sensor readings into a few numbers z, and a
// decoder that maps (z, x, y, t) back to the field.
//
// The decoder is a sum of learned modes, whose coefficients are linear in z. The encoder
// corrects z in a few rounds, each from the misfit of the decoded field to the readings.
//
// The error on a second set of sparse readings trains both. The residual of the task's
// equations trains the modes alone, and without it the method is the
// auto-encoder (AE) baseline. The package knows no particular equation, and
// training never sees the full field or the clock.
//
// On one kind of processor, training gives the same bytes at any thread count.
package pirenc

import "github.com/wakegym/wakegym/env"

// Settings are the options of training.
type Settings struct {
	Shape
	Steps     int     `option:"steps" range:"1 1e9" help:"gradient steps"`
	Windows   int     `option:"batch_size" range:"4 1024" help:"windows per gradient step"`
	Fitted    int     `option:"fitted_readings" range:"1 1024" help:"sensors in the second set, whose readings the data loss predicts; sensor_positions are their own second set"`
	PDEWeight float64 `option:"pde_weight" range:"0 1000" help:"the weight of the residual; 0 gives the auto-encoder baseline"`
	Points    int     `option:"pde_points" range:"4 16384" help:"points per gradient step at which the residual is taken"`
	Optimizer string  `option:"optimizer" choices:"soap muon" help:"muon, with a learning_rate of about 0.02, does better in short runs on a periodic wake"`
	Rate      float64 `option:"learning_rate" range:"0 1" help:"the largest step size; it falls linearly to zero"`
}

// A Shape holds the settings that decide the size of the networks.
type Shape struct {
	Latent      int     `option:"latent" range:"1 256" json:"latent" help:"the length of z"`
	Modes       int     `option:"modes" range:"1 256" json:"modes,omitempty" help:"how many learned modes add up to the decoded field"`
	Rounds      int     `option:"rounds" range:"1 16" json:"rounds,omitempty" help:"how often the encoder corrects z by the misfit to the readings"`
	Compression float64 `option:"compression" range:"0 1000000" json:"compression,omitempty" help:"above 0, the encoder also fits asinh(compression × reading / spread), in which faint readings count"`
	Harmonics   int     `option:"harmonics" range:"0 64" json:"harmonics" help:"Fourier features of a position, along the field's longer side"`
	Features    int     `option:"features" range:"1 256" json:"features" help:"the length of the summary of a misfit"`
	Encoder     []int   `option:"encoder_hidden" range:"1 1024" json:"encoder_hidden" help:"widths of the layers of each round"`
	Decoder     []int   `option:"decoder_hidden" range:"1 1024" json:"decoder_hidden" help:"widths of the layers between a position and the modes"`
}

// Options declares the settings, with defaults that were chosen on Vortex-v0.
func Options() env.Options {
	return env.Declare(Settings{
		Shape: Shape{
			Latent: 16, Modes: 16, Rounds: 4, Harmonics: 6, Features: 32, Encoder: []int{64}, Decoder: []int{64, 64, 64},
		},
		Steps: 20000, Windows: 64, Fitted: 96, PDEWeight: 0.3, Points: 256, Optimizer: "soap", Rate: 2e-3,
	})
}
