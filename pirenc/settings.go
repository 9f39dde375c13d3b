// Package pirenc is the physics-informed representation (PIR) of Feng et al.: an
// encoder that turns a window of sensor readings into a few numbers z, and a
// decoder that maps (z, x, y, t) back to the field.
//
// The error on the window's own readings trains both. The residual of the task's
// equations trains the decoder alone, and without it the method is the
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
	Fitted    int     `option:"fitted_readings" range:"1 1024" help:"how many of a window's readings, chosen at random, enter the data loss"`
	PDEWeight float64 `option:"pde_weight" range:"0 1000" help:"the weight of the residual; 0 gives the auto-encoder baseline"`
	Points    int     `option:"pde_points" range:"4 16384" help:"points per gradient step at which the residual is taken"`
	Rate      float64 `option:"learning_rate" range:"0 1" help:"the largest step size; it falls linearly to zero"`
}

// A Shape holds the settings that decide the size of the networks.
type Shape struct {
	Latent    int   `option:"latent" range:"1 256" json:"latent" help:"the length of z"`
	Harmonics int   `option:"harmonics" range:"0 64" json:"harmonics" help:"Fourier features of a position, along the field's longer side"`
	Features  int   `option:"features" range:"1 256" json:"features" help:"the learned functions of position with which readings are pooled"`
	Encoder   []int `option:"encoder_hidden" range:"1 1024" json:"encoder_hidden" help:"widths of the layers between the pooled readings and z"`
	Decoder   []int `option:"decoder_hidden" range:"1 1024" json:"decoder_hidden" help:"widths of the decoder's layers"`
}

// Options declares the settings, with defaults that were chosen on Vortex-v0.
func Options() env.Options {
	return env.Declare(Settings{
		Shape: Shape{Latent: 8, Harmonics: 6, Features: 32, Encoder: []int{96, 64}, Decoder: []int{64, 64, 64}},
		Steps: 16000, Windows: 48, Fitted: 16, PDEWeight: 2, Points: 128, Rate: 4e-3,
	})
}
