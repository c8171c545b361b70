package configs

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// Config reads the files that t names. With none, the system's CAs are trusted.
func (t TLS) Config() (*tls.Config, error) {
	config := &tls.Config{ServerName: t.ServerName, MinVersion: tls.VersionTLS12}
	if t.CAFile != "" {
		pem, err := os.ReadFile(t.CAFile)
		if err != nil {
			return nil, fmt.Errorf("read the CA: %w; give a path that weir's user may read", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate; if it is DER, convert it with openssl x509 -inform der", t.CAFile)
		}
	}
	if (t.CertFile == "") != (t.KeyFile == "") {
		return nil, errors.New("a client certificate needs its key; set both cert_file and key_file")
	}
	if t.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("load the client certificate: %w; give a readable PEM certificate and its unencrypted key", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (t TLS) checkFiles(c checker) {
	if _, err := (TLS{CAFile: t.CAFile}).Config(); err != nil {
		c.at("ca_file").unavailable("%v", err)
	}
	if _, err := (TLS{CertFile: t.CertFile, KeyFile: t.KeyFile}).Config(); err != nil && !c.at("key_file").failed() {
		c.at("cert_file").unavailable("%v", err)
	}
}
