package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"time"

	"github.com/datamirror/datamirror/remotes/s3test"
)

// A remote offers the feed's folder to datamirror and the peers.
type remote struct {
	address string         // for rclone
	s3      *s3test.Server // nil for other protocols
	stop    func()
}

func serveS3(dir string, options s3test.Options) (remote, error) {
	server, err := s3test.Start(dir, options)
	if err != nil {
		return remote{}, err
	}
	return remote{address: server.Remote(), s3: server, stop: server.Close}, nil
}

func serveFolder(_ context.Context, _ *bench, dir string) (remote, error) {
	return remote{address: dir, stop: func() {}}, nil
}

// serveSFTP runs OpenSSH as a vendor would: read-only, and with no shell.
func serveSFTP(ctx context.Context, b *bench, dir string) (remote, error) {
	me, err := user.Current()
	if err != nil {
		return remote{}, err
	}
	key := b.path("key")
	if _, err := (command{args: []string{"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key}}).run(ctx); err != nil {
		return remote{}, err
	}
	if me.Uid == "0" {
		// As root, sshd insists on its privilege separation folder.
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
			return remote{}, err
		}
	}
	address, err := freeAddress()
	if err != nil {
		return remote{}, err
	}
	sshd := exec.Command("/usr/sbin/sshd", "-D", "-f", os.DevNull, "-h", key)
	for _, option := range []string{
		"ListenAddress " + address.String(), "AuthorizedKeysFile " + key + ".pub", "AuthenticationMethods publickey",
		"StrictModes no", "PidFile none", "MaxStartups 1000", "Subsystem sftp internal-sftp", "ForceCommand internal-sftp -R",
	} {
		sshd.Args = append(sshd.Args, "-o", option)
	}
	if err := sshd.Start(); err != nil {
		return remote{}, err
	}
	r := remote{
		address: fmt.Sprintf(":sftp,host=127.0.0.1,port=%d,user=%s,key_file='%s':%s", address.Port, me.Username, key, dir),
		stop:    func() { _, _ = sshd.Process.Kill(), sshd.Wait() },
	}
	if err := awaitListener(address.String()); err != nil {
		r.stop()
		return remote{}, fmt.Errorf("sshd did not start: %w", err)
	}
	return r, nil
}

func freeAddress() (*net.TCPAddr, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

func awaitListener(address string) (err error) {
	for range 100 {
		var connection net.Conn
		if connection, err = net.Dial("tcp", address); err == nil {
			return connection.Close()
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}
