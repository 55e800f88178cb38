package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	strictjson "sigs.k8s.io/json"
)

// ErrMismatch is part of the error for a field of another type.
var ErrMismatch = errors.New("but is given as")

// Into decodes the fields of a document. It refuses unknown fields, and words a mismatch of types as YAML does.
func Into[T any](fields map[string]any, into *T) error {
	encoded, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(encoded, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := strings.NewReplacer("slice", "list", "struct", "mapping", "map", "mapping", "int32", "number", "int64", "number").Replace(mismatch.Type.Kind().String())
		if wanted == "string" && (mismatch.Value == "number" || mismatch.Value == "bool") {
			return fmt.Errorf("%s has a %s where text is wanted; quote it", mismatch.Field, mismatch.Value)
		}
		return fmt.Errorf("%s must be a %s, %w %s", mismatch.Field, wanted, ErrMismatch, mismatch.Value)
	}
	if err != nil && strings.HasPrefix(err.Error(), "time: ") {
		return fmt.Errorf("%w; write a duration such as 30m or 48h", err)
	}
	if err == nil && len(unknown) > 0 {
		return fmt.Errorf("%w; check its spelling and indentation", unknown[0])
	}
	return err
}
