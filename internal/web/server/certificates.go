package server

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
)

// generatedFile is the generated certificate's name in the state directory.
const generatedFile = "trimtab.crt"

// recheck is how soon the files are read again, or a failure is tried again.
const recheck = time.Second

// certificates gives each handshake a current certificate.
type certificates struct {
	settings v1alpha1.TLS
	stateDir string

	mu      sync.Mutex
	current *tls.Certificate
	renewAt time.Time
	// failing is true from a renewal that fails until one works.
	failing bool
}

func (c *certificates) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.renewAt) {
		return c.current, nil
	}
	next, keep, err := c.next()
	if err != nil {
		c.renewAt = time.Now().Add(recheck)
		if c.current == nil {
			return nil, err
		}
		// Half-way through a rotation, the files do not fit each other.
		if !c.failing {
			slog.Warn("the certificate of server.tls cannot be renewed, and the last one stays in use", "error", err)
		}
		c.failing = true
		return c.current, nil
	}
	c.current = &next
	c.renewAt = time.Now().Add(keep)
	c.failing = false
	return c.current, nil
}

// next returns a certificate, and how long to serve it before asking again.
func (c *certificates) next() (certificate tls.Certificate, keep time.Duration, err error) {
	if c.settings.Generate {
		certificate, err = c.generate()
		return certificate, c.settings.Validity.Duration / 3 * 2, err
	}
	certificate, err = tls.LoadX509KeyPair(c.settings.CertFile, c.settings.KeyFile)
	return certificate, recheck, err
}

func (c *certificates) generate() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "trimtab"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(c.settings.Validity.Duration),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range append([]string{"localhost", "127.0.0.1", "::1"}, c.settings.Hosts...) {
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
