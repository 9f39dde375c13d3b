package env

import (
	"fmt"
	"math"
	"strings"

	"github.com/agnivade/levenshtein"
)

// An Error is a refusal that changed no state. It is the same from a local
// batch and from a remote one.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an *Error with a formatted message, which is valid UTF-8
// whatever bytes of a user's it repeats.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: strings.ToValidUTF8(fmt.Sprintf(format, args...), "\ufffd")}
}

// A Code is the stable name of a kind of refusal. SPEC.md defines each.
type Code string

// The codes.
const (
	BadFrame      Code = "bad_frame"
	BadRequest    Code = "bad_request"
	UnknownEnv    Code = "unknown_env"
	BadOption     Code = "bad_option"
	BadShape      Code = "bad_shape"
	BadValue      Code = "bad_value"
	BadState      Code = "bad_state"
	BadSnapshot   Code = "bad_snapshot"
	NoPicture     Code = "no_picture"
	LimitExceeded Code = "limit_exceeded"
	Internal      Code = "internal"
)

// maxQuoted bounds how much of a user's text a message repeats.
const maxQuoted = 64

// Unknown words the refusal of a name that is not among the known ones, and
// suggests the nearest, unless that has little in common with it.
func Unknown(kind, name string, known []string) string {
	name = name[:min(len(name), maxQuoted)]
	if len(known) == 0 {
		return fmt.Sprintf("unknown %s %q; there are none", kind, name)
	}
	hint, least := "", math.MaxInt
	for _, candidate := range known {
		if edits := distance(strings.ToLower(name), strings.ToLower(candidate)); edits < least {
			hint, least = fmt.Sprintf("; the nearest is %q", candidate), edits
		}
	}
	return fmt.Sprintf("unknown %s %q%s (known: %s)", kind, name, hint, strings.Join(known, ", "))
}

// distance counts the edits from a name to a known one. Initials, as in lr, need
// none, and a name of which most would have to change is infinitely far.
func distance(name, known string) int {
	initials := ""
	for word := range strings.FieldsFuncSeq(known, func(r rune) bool { return r == '_' }) {
		initials += word[:1]
	}
	if name == initials {
		return 0
	}
	edits := levenshtein.ComputeDistance(name, known)
	if 2*edits > max(len(name), len(known)) && !strings.Contains(known, name) && !strings.Contains(name, known) {
		return math.MaxInt
	}
	return edits
}

// Show words a value that a user gave, briefly, for a message.
func Show(value any) string {
	switch value := value.(type) {
	case nil:
		return "nil"
	case string:
		return fmt.Sprintf("%.*q", maxQuoted, value)
	case []byte:
		return fmt.Sprintf("%d bytes", len(value))
	case map[string]any:
		return "a map"
	case []any:
		return fmt.Sprintf("a list of %d", len(value))
	}
	return fmt.Sprintf("%.*s", maxQuoted, fmt.Sprint(value))
}

// CheckCount refuses a per-slot list that is neither nil nor one per slot.
func CheckCount[T any](name string, list []T, slots int) error {
	if list != nil && len(list) != slots {
		return Errorf(BadShape, "%s: got %d entries, want one for each of %d slots", name, len(list), slots)
	}
	return nil
}
