package configs

import (
	"crypto/tls"

	"weir/internal/tlsfiles"
)

// Spec returns the files as the clients take them.
func (t TLS) Spec() tlsfiles.Spec { return tlsfiles.Spec(t) }

// Config reads the files that t names. With none, the system's CAs are trusted.
func (t TLS) Config() (*tls.Config, error) { return t.Spec().Config() }

func (t TLS) checkFiles(c checker) {
	if _, err := (TLS{CAFile: t.CAFile}).Config(); err != nil {
		c.at("ca_file").unavailable("%v", err)
	}
	if _, err := (TLS{CertFile: t.CertFile, KeyFile: t.KeyFile}).Config(); err != nil && !c.at("key_file").failed() {
		c.at("cert_file").unavailable("%v", err)
	}
}
