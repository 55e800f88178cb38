package inventory

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-dev/trimtab/internal/limit"
)

// format is the version of everything that this package stores.
const format = 1

// Keys of the stored ConfigMaps and Secrets.
const (
	formatKey  = "format"
	recordKey  = "record.json"
	payloadKey = "payload.gz"
)

// partBytes leaves room, in the 1 MiB that an object may hold, for the record
// that shares a ConfigMap with a payload this small.
const partBytes = 768 << 10

// head is the readable part of a stored record.
type head struct {
	Record
	// Count is the number of entries.
	Count int `json:"count"`
	// Parts names the ConfigMaps that hold the entries, if the head does not.
	Parts []string `json:"parts,omitempty"`
}

// A gzip writer holds most of a megabyte of tables.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func pack[T any](value T) ([]byte, error) {
	var packed bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	err := errors.Join(json.NewEncoder(w).Encode(value), w.Close())
	return packed.Bytes(), err
}

// unpack reads to the end, which is where gzip verifies its checksum.
func unpack[T any](packed []byte) (value T, err error) {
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

var errNewer = errors.New("it was written by a newer trimtab")

func checkFormat(stated string) error {
	switch n, err := strconv.Atoi(stated); {
	case err != nil || n < 1:
		return errors.New("it states no format")
	case n > format:
		return fmt.Errorf("%w (format %d, where this one knows %d)", errNewer, n, format)
	}
	return nil
}

// decodeRecord reads a head and its parts. A record that cannot be read is
// returned with Err set, so that nobody takes it for an App that owns nothing.
func decodeRecord(stored *corev1.ConfigMap, parts map[string][]byte) *Record {
	record, err := decodeHead(stored, parts)
	if err == nil {
		return record
	}
	name := stored.Namespace + "/" + stored.Name
	if errors.Is(err, errNewer) {
		err = fmt.Errorf("the record in ConfigMap %s cannot be read: %w; upgrade trimtab", name, err)
	} else {
		err = fmt.Errorf("the record in ConfigMap %s is damaged: %w; restore it, or delete it to start a new one, which forgets objects that have left the source", name, err)
	}
	return &Record{
		Source: stored.Labels[sourceLabel], App: stored.Labels[appLabel], Err: err,
		Status: Status{Phase: Failed, Health: Unknown, Message: err.Error()},
	}
}

func decodeHead(object *corev1.ConfigMap, parts map[string][]byte) (*Record, error) {
	if err := checkFormat(object.Data[formatKey]); err != nil {
		return nil, err
	}
	var h head
	if err := json.Unmarshal([]byte(object.Data[recordKey]), &h); err != nil {
		return nil, fmt.Errorf("%s: %w", recordKey, err)
	}
	if h.Source != object.Labels[sourceLabel] || h.App != object.Labels[appLabel] {
		return nil, errors.New("its labels name another App than its content")
	}
	payload := bytes.Clone(object.BinaryData[payloadKey])
	for _, name := range h.Parts {
		part, found := parts[name]
		if !found {
			return nil, fmt.Errorf("its part %s is missing", name)
		}
		payload = append(payload, part...)
	}
	var err error
	if h.Entries, err = unpack[[]Entry](payload); err != nil {
		return nil, fmt.Errorf("its entries: %w", err)
	}
	if len(h.Entries) != h.Count {
		return nil, fmt.Errorf("it has %d entries, but should have %d", len(h.Entries), h.Count)
	}
	h.stored = stored{version: object.ResourceVersion, uid: object.UID, parts: h.Parts, entries: h.Entries, outputs: h.Outputs}
	return &h.Record, nil
}

// encodeHead fills in a ConfigMap. payload is nil where parts hold the entries.
func encodeHead(object *corev1.ConfigMap, record *Record, parts []string, payload []byte) error {
	encoded, err := json.MarshalIndent(head{Record: *record, Count: len(record.Entries), Parts: parts}, "", " ")
	object.Data = map[string]string{formatKey: strconv.Itoa(format), recordKey: string(encoded)}
	if payload != nil {
		object.BinaryData = map[string][]byte{payloadKey: payload}
	}
	return err
}
