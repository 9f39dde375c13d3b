package env

import "errors"

// Unsupported is the code of a request that this environment or server never performs.
const Unsupported Code = "unsupported"

// Is makes a refusal with the code [Unsupported] match [errors.ErrUnsupported].
func (e *Error) Is(target error) bool {
	return e.Code == Unsupported && target == errors.ErrUnsupported
}
