package standin

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"strings"
	"sync"
	"time"
)

// pemStandIn replaces a value that is a certificate or a private key with one
// that guards nothing, since charts parse those in order to sign with them.
func pemStandIn(value string) (string, bool) {
	if !strings.HasPrefix(value, "-----BEGIN ") {
		return "", false
	}
	block, _ := pem.Decode([]byte(value))
	switch {
	case block == nil:
		return "", false
	case block.Type == "CERTIFICATE":
		return throwaway().certificate, true
	case strings.HasSuffix(block.Type, "PRIVATE KEY"):
		return throwaway().key, true
	}
	return "", false
}

type keyPair struct{ certificate, key string }

// throwaway cannot fail: the curve and the template are fixed, and crypto/rand returns no error.
var throwaway = sync.OnceValue(func() keyPair {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().AddDate(10, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	certificate, _ := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	encodedKey, _ := x509.MarshalECPrivateKey(key)
	return keyPair{
		certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		key:         string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encodedKey})),
	}
})
