package pool

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// seal encrypts entries with a cluster's key, each on a line after its instance's name. So whoever reads an
// Archive learns no user's name, and whoever writes it cannot have an instance destroyed.
type seal struct{ aead cipher.AEAD }

func sealOf(clusterKey []byte) (seal, error) {
	key, err := hkdf.Key(sha256.New, clusterKey, nil, "claims", 32)
	if err != nil {
		return seal{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return seal{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return seal{aead}, err
}

func (s seal) line(e entry) string {
	plain, _ := json.Marshal(e) // it is only text
	return e.Name + " " + base64.RawStdEncoding.EncodeToString(s.aead.Seal(nil, nil, plain, nil))
}

// open returns false for a line that is damaged or that another key has sealed.
func (s seal) open(line string) (e entry, ok bool) {
	name, encoded, _ := strings.Cut(strings.TrimSpace(line), " ")
	sealed, undecoded := base64.RawStdEncoding.DecodeString(encoded)
	plain, unopened := s.aead.Open(nil, nil, sealed, nil)
	if errors.Join(undecoded, unopened, json.Unmarshal(plain, &e)) != nil || e.Name != name {
		return entry{}, false
	}
	return e, true
}

func isNotInAName(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// read also returns the names on the lines that it cannot open.
func (s seal) read(content []byte) (entries map[string]entry, illegible map[string]bool) {
	entries = map[string]entry{}
	illegible = map[string]bool{}
	for line := range strings.Lines(string(content)) {
		if e, ok := s.open(line); ok {
			entries[e.Name] = e
			continue
		}
		for _, word := range strings.FieldsFunc(line, isNotInAName) {
			illegible[word] = true
		}
	}
	return entries, illegible
}

// rewrite returns content with just the wanted entries. Lines that still hold stay as they are, and so do those of other keys.
func (s seal) rewrite(content []byte, wanted map[string]entry) (rewritten []byte) {
	missing := maps.Clone(wanted)
	for line := range strings.Lines(string(content)) {
		e, ours := s.open(line)
		if ours && e != missing[e.Name] {
			continue
		}
		if ours {
			delete(missing, e.Name)
		}
		rewritten = fmt.Appendln(rewritten, strings.TrimSpace(line))
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		rewritten = fmt.Appendln(rewritten, s.line(missing[name]))
	}
	return rewritten
}
