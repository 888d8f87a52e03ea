package mirror

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/hint"
)

// SignatureNamespace is what git signs commits under.
const SignatureNamespace = "git"

// LoadKey reads the SSH private key at path.
func LoadKey(path string) (ssh.Signer, error) {
	text, err := os.ReadFile(path)
	var key ssh.Signer
	if err == nil {
		key, err = ssh.ParsePrivateKey(text)
	}
	if errors.As(err, new(*ssh.PassphraseMissingError)) {
		err = errors.New("it has a passphrase, which a scheduled job cannot type")
	}
	if err != nil {
		return nil, hint.Usage(hint.With(fmt.Errorf("signing_key %s: %w", path, err), "name a private key made with: ssh-keygen -t ed25519 -N '' -f FILE"))
	}
	return key, nil
}

// LoadSigner returns the signer for the SSH private key at path, or nil if path is empty.
func LoadSigner(path string) (gitstore.Signer, error) {
	if path == "" {
		return nil, nil
	}
	key, err := LoadKey(path)
	if err != nil {
		return nil, err
	}
	return func(payload []byte) (string, error) {
		signature, err := sshsig.Sign(bytes.NewReader(payload), key, sshsig.HashSHA512, SignatureNamespace)
		if err != nil {
			return "", fmt.Errorf("sign: %w", err)
		}
		return strings.TrimSpace(string(sshsig.Armor(signature))), nil
	}, nil
}
