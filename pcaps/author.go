package pcaps

import "errors"

// What a section header names as its application (shb_userappl).
const (
	optionApplication optionCode = 4

	// A Writer makes a capture out of others, and a FileWriter records one.
	deriver  = "madcap"
	recorder = "madcap live"
)

// Irreplaceable reports whether a regular file may hold a capture that could not be made again. That is
// any capture or archive but those from [NewWriter].
func Irreplaceable(path string) bool {
	r, err := Open(path)
	if err != nil {
		_, packed := errors.AsType[otherFormat](err)
		return packed || isDamage(err)
	}
	defer r.Close()
	return r.pieces[0].parser.application != deriver
}
