package pool

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"slices"
)

// seal encrypts uses with a cluster's key, one to a line. So whoever reads an
// Archive learns no user's name, and whoever writes it cannot have an instance destroyed.
type seal struct {
	cipher.AEAD
	key []byte
}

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
	return seal{aead, key}, err
}

func (s seal) line(u use) []byte {
	plain, _ := json.Marshal(u) // it is only text
	return base64.RawStdEncoding.AppendEncode(nil, s.Seal(nil, nil, plain, nil))
}

// open returns false for a line that is damaged, or that another key has sealed.
func (s seal) open(line []byte) (u use, ok bool) {
	sealed, undecoded := base64.RawStdEncoding.AppendDecode(nil, line)
	plain, unopened := s.Open(nil, nil, sealed, nil)
	return u, errors.Join(undecoded, unopened, json.Unmarshal(plain, &u)) == nil
}

func (s seal) read(content []byte) uses {
	found := uses{}
	for line := range bytes.FieldsSeq(content) {
		if u, ok := s.open(line); ok {
			found[u.Name] = u
		}
	}
	return found
}

// rewrite returns content with just the wanted uses. Lines that still hold stay as they are, and so do those of other keys.
func (s seal) rewrite(content []byte, wanted uses) (rewritten []byte) {
	missing := maps.Clone(wanted)
	for line := range bytes.FieldsSeq(content) {
		if u, ours := s.open(line); !ours || u == missing[u.Name] {
			rewritten = append(append(rewritten, line...), '\n')
			delete(missing, u.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		rewritten = append(append(rewritten, s.line(missing[name])...), '\n')
	}
	return rewritten
}
