// Package invalid makes and words the errors of validators.
//
// A validator checks one section of a document and returns a [field.ErrorList]
// with all that is wrong there. Such a list reaches people only through [Text]
// or [Join]. The library's own wording would add the offending value, which may
// be a URL with a password. Here a value is shown only if the message quotes it.
package invalid

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// These mark, as an error's Origin, how its path and its detail make one text.
const (
	originSubject  = "trimtab:subject"
	originSentence = "trimtab:sentence"
)

// At returns an error that reads "path: message".
func At(path *field.Path, format string, args ...any) *field.Error {
	return field.Invalid(path, field.OmitValueType{}, fmt.Sprintf(format, args...))
}

// Subject returns an error that reads "path message", such as "spec.image is missing".
func Subject(path *field.Path, format string, args ...any) *field.Error {
	return At(path, format, args...).WithOrigin(originSubject)
}

// Sentence returns an error that reads as its message alone, which must say where the fault is.
func Sentence(path *field.Path, format string, args ...any) *field.Error {
	return At(path, format, args...).WithOrigin(originSentence)
}

// Cause returns a list that reads "path: err", or nil if err is nil.
func Cause(path *field.Path, err error) field.ErrorList {
	if err == nil {
		return nil
	}
	return field.ErrorList{At(path, "%v", err)}
}

// Text words one error. It never shows the error's BadValue.
func Text(err *field.Error) string {
	switch err.Origin {
	case originSubject:
		return err.Field + " " + err.Detail
	case originSentence:
		return err.Detail
	}
	return err.Field + ": " + err.Detail
}

// Join returns a list as one error on one line, or nil if the list is empty.
func Join(errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	texts := make([]string, len(errs))
	for i, err := range errs {
		texts[i] = Text(err)
	}
	return errors.New(strings.Join(texts, "; "))
}
