package state

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/trimtab-dev/trimtab/internal/limit"
)

// Format is the version of everything that is stored.
const Format = 1

// Keys of the stored ConfigMaps and Secrets.
const (
	FormatKey  = "format"
	RecordKey  = "record.json"
	PayloadKey = "payload.gz"
)

// A gzip writer holds most of a megabyte of tables.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// Pack returns a value as compressed JSON.
func Pack[T any](value T) ([]byte, error) {
	var packed bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	err := errors.Join(json.NewEncoder(w).Encode(value), w.Close())
	return packed.Bytes(), err
}

// Unpack undoes Pack. It reads to the end, which is where gzip verifies its checksum.
func Unpack[T any](packed []byte) (value T, err error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return value, err
	}
	plain, err := io.ReadAll(io.LimitReader(r, 2*limit.AppBytes))
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(plain, &value)
	return value, err
}

// ErrNewer means that a stored object has a format that is not known yet.
var ErrNewer = errors.New("it was written by a newer trimtab")

// CheckFormat takes the value of an object's FormatKey.
func CheckFormat(stated string) error {
	switch n, err := strconv.Atoi(stated); {
	case err != nil || n < 1:
		return errors.New("it states no format")
	case n > Format:
		return fmt.Errorf("%w (format %d, where this one knows %d)", ErrNewer, n, Format)
	}
	return nil
}
