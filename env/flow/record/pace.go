package record

import (
	"fmt"
	"math"
)

// checkPace refuses a record that changes far faster than its fluid could carry it,
// as one does with x in mm and u in m/s. The speed of a pattern is its rms rate of
// change over its rms gradient, and in a wake is below the top speed.
func (r *Record) checkPace() error {
	const fastest = 50
	var top float64
	for _, value := range r.Velocity {
		if size := math.Abs(float64(value)); size > top {
			top = size
		}
	}
	pace := math.Sqrt((r.squaredRate(0)+r.squaredRate(1))/(r.squaredGradient(0)+r.squaredGradient(1))) / (r.Reach * top)
	if pace > fastest && !math.IsInf(pace, 1) {
		return fmt.Errorf("the pattern of the flow moves %.0f times as fast as its fastest fluid, so the units of x, t and u seem to disagree; "+
			"convert them, or put them in the names, as in x_mm, t_s and u_m_s", pace)
	}
	return nil
}

// squaredRate returns the least that the mean square of a component's rate of change
// can be, but for noise and for a surge of the whole field. It is the covariance of the
// rates over one step and over the three around it, which have no noise in common.
func (r *Record) squaredRate(c int) float64 {
	byFrame := make([]struct{ short, long, product mean }, len(r.T))
	var noisy, covariance mean
	for i := range r.X {
		for j := range r.Y {
			rate := func(from, to int) float64 {
				return (r.component(c, i, j, to) - r.component(c, i, j, from)) / (r.T[to] - r.T[from])
			}
			for k := 1; k < len(r.T)-2; k++ {
				if short, long := rate(k, k+1), rate(k-1, k+2); !math.IsNaN(short * long) {
					byFrame[k].short.add(short, 1)
					byFrame[k].long.add(long, 1)
					byFrame[k].product.add(short*long, 1)
					noisy.add(short*short, 1)
				}
			}
		}
	}
	for _, f := range byFrame {
		covariance.add(f.product.value()-f.short.value()*f.long.value(), f.product.weight)
	}
	chance := 2 * noisy.value() / math.Sqrt(noisy.weight)
	return max(covariance.value()-chance, 0)
}

// squaredGradient returns the mean square of a component's gradient, with little of its
// noise: that in one frame times that in the next.
func (r *Record) squaredGradient(c int) float64 {
	// leastShare is for frames that are too far apart to be alike.
	const leastShare = 0.02
	var noisy, product mean
	for i := range len(r.X) - 1 {
		for j := range len(r.Y) - 1 {
			var lastX, lastY float64
			for k := range r.T {
				alongX := (r.component(c, i+1, j, k) - r.component(c, i, j, k)) / (r.X[i+1] - r.X[i])
				alongY := (r.component(c, i, j+1, k) - r.component(c, i, j, k)) / (r.Y[j+1] - r.Y[j])
				noisy.add(alongX*alongX+alongY*alongY, 1)
				product.add(alongX*lastX+alongY*lastY, 1)
				lastX, lastY = alongX, alongY
			}
		}
	}
	return max(product.value(), leastShare*noisy.value())
}
