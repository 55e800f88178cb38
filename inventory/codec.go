package inventory

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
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

// decodeRecord reads a head and its parts. A record that cannot be read is
// returned with Err set, so that nobody takes it for an App that owns nothing.
func decodeRecord(stored *corev1.ConfigMap, parts map[string][]byte) *Record {
	record, err := decodeHead(stored, parts)
	if err == nil {
		return record
	}
	name := stored.Namespace + "/" + stored.Name
	if errors.Is(err, state.ErrNewer) {
		err = fmt.Errorf("the record in ConfigMap %s cannot be read: %w; upgrade trimtab", name, err)
	} else {
		err = fmt.Errorf("the record in ConfigMap %s is damaged: %w; restore it, or delete it to start a new one, which forgets objects that have left the source", name, err)
	}
	return &Record{
		Source: stored.Labels[state.SourceLabel], App: stored.Labels[state.AppLabel], Err: err,
		Status: Status{Phase: Failed, Health: Unknown, Message: err.Error()},
	}
}

func decodeHead(object *corev1.ConfigMap, parts map[string][]byte) (*Record, error) {
	if err := state.CheckFormat(object.Data[state.FormatKey]); err != nil {
		return nil, err
	}
	var h head
	if err := json.Unmarshal([]byte(object.Data[state.RecordKey]), &h); err != nil {
		return nil, fmt.Errorf("%s: %w", state.RecordKey, err)
	}
	if h.Source != object.Labels[state.SourceLabel] || h.App != object.Labels[state.AppLabel] {
		return nil, errors.New("its labels name another App than its content")
	}
	payload := bytes.Clone(object.BinaryData[state.PayloadKey])
	for _, name := range h.Parts {
		part, found := parts[name]
		if !found {
			return nil, fmt.Errorf("its part %s is missing", name)
		}
		payload = append(payload, part...)
	}
	var err error
	h.Entries, err = state.Unpack[[]Entry](payload)
	if err != nil {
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
	object.Data = map[string]string{state.FormatKey: strconv.Itoa(state.Format), state.RecordKey: string(encoded)}
	if payload != nil {
		object.BinaryData = map[string][]byte{state.PayloadKey: payload}
	}
	return err
}
