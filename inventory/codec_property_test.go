package inventory

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

var oddText = rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
	"", "web", "system:controller:job", "a_b__c", "a/b", "日本語", "🚢", `"\`, "<&>", "two\nlines", "\x00", "null", " ",
}))

// fillIn draws every exported field, so that one that is added later is covered too.
func fillIn(t *rapid.T, v reflect.Value, label string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(oddText.Draw(t, label))
	case reflect.Bool:
		v.SetBool(rapid.Bool().Draw(t, label))
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(rapid.Int().Draw(t, label)))
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice {
			v.Set(reflect.AppendSlice(v, reflect.MakeSlice(v.Type(), rapid.IntRange(0, 5).Draw(t, label), 5)))
		}
		for i := range v.Len() {
			fillIn(t, v.Index(i), label)
		}
	case reflect.Struct:
		if rapid.IntRange(0, 5).Draw(t, label+" is zero") == 5 {
			return
		}
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Unix(0, rapid.Int64Min(0).Draw(t, label)).UTC()))
			return
		}
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && field.Name != "Err" {
				fillIn(t, v.Field(i), field.Name)
			}
		}
	default:
		t.Fatalf("%s is a %s, which cannot be drawn", label, v.Kind())
	}
}

// encodedRecord is a record as the cluster holds it.
type encodedRecord struct {
	head  *corev1.ConfigMap
	parts map[string][]byte
}

// encodeInParts cuts the entries into about so many parts. With none, the head holds them.
func encodeInParts(t rapid.TB, record *Record, parts int) encodedRecord {
	store := &state.Client{Namespace: "trimtab-system", Origin: "trimtab"}
	e := encodedRecord{&corev1.ConfigMap{ObjectMeta: store.Meta("app", record.Source, record.App)}, map[string][]byte{}}
	payload, err := state.Pack(record.Entries)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	if parts > 0 {
		for chunk := range slices.Chunk(payload, len(payload)/parts+1) {
			name := fmt.Sprint("part-", len(names))
			names, e.parts[name] = append(names, name), chunk
		}
		payload = nil
	}
	if err := encodeHead(e.head, record, names, payload); err != nil {
		t.Fatal(err)
	}
	return e
}

func drawEncodedRecord(t *rapid.T, leastParts int) (*Record, encodedRecord) {
	var record Record
	fillIn(t, reflect.ValueOf(&record).Elem(), "Record")
	return &record, encodeInParts(t, &record, rapid.IntRange(leastParts, 4).Draw(t, "parts"))
}

func (e encodedRecord) decode() *Record { return decodeRecord(e.head, e.parts) }

// drawPiece returns where one piece of the payload is kept.
func (e encodedRecord) drawPiece(t *rapid.T) (holder map[string][]byte, key string) {
	if len(e.parts) == 0 {
		return e.head.BinaryData, state.PayloadKey
	}
	return e.parts, rapid.SampledFrom(slices.Sorted(maps.Keys(e.parts))).Draw(t, "part")
}

// mustBeUnreadable checks that the record says what is wrong, and whose it is.
func (e encodedRecord) mustBeUnreadable(t rapid.TB, remedy string) {
	got := e.decode()
	if got.Err == nil {
		t.Fatalf("it reads as %+v", got)
	}
	if text := got.Err.Error(); !strings.Contains(text, remedy) || !strings.Contains(text, e.head.Name) {
		t.Fatalf("%q does not name the ConfigMap and say %q", text, remedy)
	}
	if got.Source != e.head.Labels[state.SourceLabel] || got.App != e.head.Labels[state.AppLabel] || got.Status.Phase != Failed || got.Entries != nil {
		t.Fatalf("an unreadable record is %+v", got)
	}
}

func flipOneByte(t *rapid.T, content []byte) []byte {
	flipped := bytes.Clone(content)
	// Drawn numbers lean towards the ends of their range, where only framing is.
	flipped[rapid.Uint32().Draw(t, "offset")%uint32(len(flipped))] ^= rapid.ByteMin(1).Draw(t, "bits")
	return flipped
}

func TestAnyRecordIsDecodedAsItWasEncoded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, e := drawEncodedRecord(t, 0)
		got := e.decode()
		got.stored = (stored{})
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %+v\nwant %+v", got, want)
		}
		if got.HeldToken() != want.HeldToken() {
			t.Fatal("an approval would no longer match its holds")
		}
	})
}

func TestAnyTruncatedRecordIsDamaged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_, e := drawEncodedRecord(t, 0)
		if text := e.head.Data[state.RecordKey]; rapid.Bool().Draw(t, "in the head") {
			e.head.Data[state.RecordKey] = text[:rapid.IntRange(0, len(text)-1).Draw(t, "length")]
		} else {
			holder, key := e.drawPiece(t)
			holder[key] = holder[key][:rapid.IntRange(0, len(holder[key])-1).Draw(t, "length")]
		}
		e.mustBeUnreadable(t, "restore it")
	})
}

func TestAnyRecordThatLacksAPieceIsDamaged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_, e := drawEncodedRecord(t, 0)
		if key := rapid.SampledFrom([]string{state.PayloadKey, state.RecordKey, state.FormatKey}).Draw(t, "key"); key == state.PayloadKey {
			holder, piece := e.drawPiece(t)
			delete(holder, piece)
		} else {
			delete(e.head.Data, key)
		}
		e.mustBeUnreadable(t, "restore it")
	})
}

func TestAnyRecordWithItsPartsSwappedIsDamaged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_, e := drawEncodedRecord(t, 2)
		e.parts["part-0"], e.parts["part-1"] = e.parts["part-1"], e.parts["part-0"]
		e.mustBeUnreadable(t, "restore it")
	})
}

// No checksum covers the head, or the time in a gzip header, so not every flip is noticed.
func TestAFlippedByteNeverChangesTheEntries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, e := drawEncodedRecord(t, 0)
		if rapid.Bool().Draw(t, "in the head") {
			e.head.Data[state.RecordKey] = string(flipOneByte(t, []byte(e.head.Data[state.RecordKey])))
		} else {
			holder, key := e.drawPiece(t)
			holder[key] = flipOneByte(t, holder[key])
		}
		if got := e.decode(); got.Err != nil {
			e.mustBeUnreadable(t, "restore it")
		} else if !reflect.DeepEqual(got.Entries, want.Entries) {
			t.Fatalf("got  %+v\nwant %+v", got.Entries, want.Entries)
		}
	})
}

func TestAnIntactPayloadWithFewerEntriesIsDamage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		record, _ := drawEncodedRecord(t, 0)
		fewer := encodeInParts(t, record, 0)
		record.Entries = append(record.Entries, Entry{Key: Key{Kind: "ConfigMap", Name: "last"}})
		e := encodeInParts(t, record, 0)
		e.head.BinaryData = fewer.head.BinaryData
		e.mustBeUnreadable(t, "restore it")
	})
}

func TestAnyNewerFormatSaysToUpgrade(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_, e := drawEncodedRecord(t, 0)
		e.head.Data[state.FormatKey] = strconv.Itoa(rapid.IntMin(state.Format+1).Draw(t, "format"))
		if rapid.Bool().Draw(t, "another layout") {
			e.head.Data[state.RecordKey], e.head.BinaryData = "not JSON", nil
		}
		e.mustBeUnreadable(t, "upgrade trimtab")
		if text := e.decode().Err.Error(); strings.Contains(text, "delete it") {
			t.Fatalf("%q advises deleting a sound record", text)
		}
	})
}

func FuzzDecodeRecord(f *testing.F) {
	seed := &Record{Source: "platform", App: "web", Entries: []Entry{
		{Key: Key{Kind: "ClusterRole", Name: "system:web"}, UID: "1", Doubt: Doubt{Reason: "too many"}},
		{Key: Key{Kind: "Job", Name: "migrate"}, Run: Run{ID: "1", Result: Healthy}, Hold: Hold{Reason: "data", Since: time.Unix(1e9, 0).UTC()}},
	}}
	for _, parts := range []int{0, 1, 2} {
		e := encodeInParts(f, seed, parts)
		f.Add("1", e.head.Data[state.RecordKey], e.head.BinaryData[state.PayloadKey], e.parts["part-0"])
	}
	f.Add("2", "{}", []byte{}, []byte{})
	f.Add("", "null", []byte{0x1f, 0x8b}, []byte{})
	f.Fuzz(func(t *testing.T, stated, text string, payload, part []byte) {
		e := encodeInParts(t, seed, 0)
		e.head.Data[state.FormatKey], e.head.Data[state.RecordKey], e.head.BinaryData[state.PayloadKey], e.parts["part-0"] = stated, text, payload, part
		got := e.decode()
		if got.Err != nil {
			e.mustBeUnreadable(t, "the record in ConfigMap")
			return
		}
		if got.Source != seed.Source || got.App != seed.App {
			t.Fatalf("it reads as the record of %s/%s", got.Source, got.App)
		}
		saved := encodeInParts(t, got, 0)
		again := saved.decode()
		testenv.Check(t, again.Err)
		if resaved := encodeInParts(t, again, 0); !reflect.DeepEqual(resaved.head, saved.head) {
			t.Fatalf("saving changes it from\n%+v\nto\n%+v", got, again)
		}
	})
}
