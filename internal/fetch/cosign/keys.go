package cosign

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"
)

// Keys are the public keys whose signatures count.
type Keys []crypto.PublicKey

// ParseKeys reads one or more public keys in PEM form. No error quotes the text, which may be a private key.
func ParseKeys(text string) (keys Keys, err error) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		key := parseKey(block)
		if key == nil {
			return nil, errors.New("it holds something other than an ECDSA, RSA or Ed25519 public key; give the .pub file that cosign writes")
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, errors.New("it holds no public key in PEM form; give the .pub file that cosign writes")
	}
	return keys, nil
}

// parseKey returns nil for anything but a public key that can sign.
func parseKey(block *pem.Block) crypto.PublicKey {
	if key, err := x509.ParsePKCS1PublicKey(block.Bytes); err == nil {
		return key
	}
	key, _ := x509.ParsePKIXPublicKey(block.Bytes) // with an error there is no key
	switch key.(type) {
	case *ecdsa.PublicKey, *rsa.PublicKey, ed25519.PublicKey:
		return key
	}
	return nil
}

func (k Keys) signed(message, signature []byte) bool {
	return slices.ContainsFunc(k, func(key crypto.PublicKey) bool { return verify(key, message, signature) })
}

// verify tries each way in which cosign and its key services sign with a type of
// key. A signature does not say which it was.
func verify(key crypto.PublicKey, message, signature []byte) bool {
	sum256 := sha256.Sum256(message)
	sum384 := sha512.Sum384(message)
	sum512 := sha512.Sum512(message)
	for hash, sum := range map[crypto.Hash][]byte{crypto.SHA256: sum256[:], crypto.SHA384: sum384[:], crypto.SHA512: sum512[:]} {
		if verifyHashed(key, hash, sum, signature) {
			return true
		}
	}
	edwards, isEdwards := key.(ed25519.PublicKey)
	return isEdwards && ed25519.Verify(edwards, message, signature)
}

func verifyHashed(key crypto.PublicKey, hash crypto.Hash, sum, signature []byte) bool {
	switch key := key.(type) {
	case *ecdsa.PublicKey:
		return ecdsa.VerifyASN1(key, sum, signature)
	case *rsa.PublicKey:
		return rsa.VerifyPKCS1v15(key, hash, sum, signature) == nil || rsa.VerifyPSS(key, hash, sum, signature, nil) == nil
	case ed25519.PublicKey:
		return hash == crypto.SHA512 && ed25519.VerifyWithOptions(key, sum, signature, &ed25519.Options{Hash: hash}) == nil
	}
	return false
}
