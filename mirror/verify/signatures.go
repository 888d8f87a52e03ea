package verify

import (
	"bytes"
	"fmt"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/message"
)

// checkSignatures covers the syncs and receipts after the anchor; the anchor's id vouches for the rest.
func (v *verifier) checkSignatures() error {
	if len(v.signers) == 0 {
		v.skip("no key to check them against; give --allowed-signers")
		return nil
	}
	if v.audited == nil {
		v.audited = v.history.Commits
	}
	checked := 0
	for _, commit := range v.audited {
		if !message.IsOurs(commit.Message) {
			continue
		}
		checked++
		text, err := v.Repo.ReadCommitText(commit.ID)
		if err != nil {
			return err
		}
		code, detail := v.judgeSeal(text, commit.Committer.When)
		if text.ID() != commit.ID {
			code, detail = "bad_signature", "has headers that its signature does not cover"
		}
		// A purge signs whatever calls itself a sync, and must not make a forgery good.
		if original, rewritten := v.originals[commit.ID]; rewritten && code == "" {
			code, detail = v.judgeSeal(original, commit.Committer.When)
			detail = "as it was before a purge " + detail
		}
		if code != "" {
			v.find(code, "", fmt.Sprintf("commit %.7s of %s %s", commit.ID, commit.Committer.When.Format(time.DateOnly), detail),
				"if the mirror had another key then, add it to --allowed-signers, and if it had none, use a later anchor; else "+rewrittenRepair)
		}
	}
	v.done("%s against %s", hint.Count(checked, "commit"), hint.Count(len(v.signers), "key"))
	return nil
}

func (v *verifier) keepOriginal(id gitstore.ID, original gitstore.CommitText) {
	if len(v.signers) > 0 {
		v.originals[id] = original
	}
}

func (v *verifier) judgeSeal(commit gitstore.CommitText, when time.Time) (code, detail string) {
	seal, payload := commit.Signed()
	if seal == "" {
		return "unsigned", "is not signed"
	}
	signature, err := sshsig.Unarmor([]byte(seal))
	if err == nil {
		err = sshsig.Verify(bytes.NewReader(payload), signature, signature.PublicKey, signature.HashAlgorithm, mirror.SignatureNamespace)
	}
	if err != nil {
		return "bad_signature", "has no valid SSH signature"
	}
	if !v.signers.allow(signature.PublicKey, when) {
		return "unknown_signer", "is signed by " + ssh.FingerprintSHA256(signature.PublicKey) + ", which is not allowed"
	}
	return "", ""
}
