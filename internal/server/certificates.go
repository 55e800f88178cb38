package server

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
)

// generatedFile is the generated certificate's name in the state directory.
const generatedFile = "trimtab.crt"

// certificates gives each handshake a current certificate.
type certificates struct {
	v1alpha1.TLS
	stateDir string

	mu      sync.Mutex
	current *tls.Certificate
	renewAt time.Time
}

func (c *certificates) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.renewAt) {
		return c.current, nil
	}
	var next tls.Certificate
	var err error
	if c.renewAt = time.Now().Add(time.Second); !c.Generate {
		next, err = tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	} else if next, err = c.generate(); err == nil {
		c.renewAt = time.Now().Add(c.Validity.Duration / 3 * 2)
	}
	// Half-way through a rotation, the files do not fit each other.
	if err != nil && c.current == nil {
		return nil, err
	}
	if err == nil {
		c.current = &next
	}
	return c.current, nil
}

func (c *certificates) generate() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "trimtab"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(c.Validity.Duration),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range append([]string{"localhost", "127.0.0.1", "::1"}, c.Hosts...) {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err == nil {
		err = os.WriteFile(filepath.Join(c.stateDir, generatedFile), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: encoded}), 0o644)
	}
	return tls.Certificate{Certificate: [][]byte{encoded}, PrivateKey: key}, err
}
