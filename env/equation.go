package env

// A Governed is a [Measurable] that knows the equations which its field obeys.
// A physics-informed encoder is trained on their residuals.
type Governed interface {
	// Equations has the same terms for every instance. The functions in them
	// belong to this instance, and describe its latest step.
	Equations() []Equation
}

// An Equation says that the sum of its terms is zero.
type Equation struct {
	Terms []Term
	// Weight, unless nil, multiplies the residual: it can play down places where
	// the field is too sharp to fit.
	Weight func(x, y float64) float64
}

// A Term is Scale × Known(x, y) × the product of its factors. Known may be nil,
// and a term without factors is a forcing.
type Term struct {
	Scale   float64
	Known   func(x, y float64) float64
	Factors []Factor
}

// A Factor is a channel of the field, or one of its derivatives.
type Factor struct {
	Channel    int
	Derivative Derivative
}

// A Derivative is an operator on a channel.
type Derivative int

// The operators.
const (
	Itself Derivative = iota
	AlongX
	AlongY
	AlongT
	Laplacian
)

// Of applies the operator to a channel.
func (d Derivative) Of(channel int) Factor { return Factor{channel, d} }

// Product returns the term scale × the factors.
func Product(scale float64, factors ...Factor) Term { return Term{Scale: scale, Factors: factors} }

// NavierStokes returns the equations of momentum and continuity for an
// incompressible flow of unit density, whose channels are u, v and p.
func NavierStokes(viscosity float64) []Equation {
	const u, v, p = 0, 1, 2
	momentum := func(component int, along Derivative) Equation {
		return Equation{Terms: []Term{
			Product(1, AlongT.Of(component)),
			Product(1, Itself.Of(u), AlongX.Of(component)),
			Product(1, Itself.Of(v), AlongY.Of(component)),
			Product(1, along.Of(p)),
			Product(-viscosity, Laplacian.Of(component)),
		}}
	}
	continuity := Equation{Terms: []Term{Product(1, AlongX.Of(u)), Product(1, AlongY.Of(v))}}
	return []Equation{momentum(u, AlongX), momentum(v, AlongY), continuity}
}
