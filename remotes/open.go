package remotes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/rclone/rclone/fs"
	rclonehash "github.com/rclone/rclone/fs/hash"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/hint"
)

// Open connects to a remote. Rclone's settings are the process's, so two that differ in them must not be open at once.
func Open(ctx context.Context, settings Settings) (*Remote, error) {
	if err := loadConfig(settings.RcloneConfig); err != nil {
		return nil, err
	}
	a, err := resolve(settings.Remote, settings.Dir)
	if err != nil {
		return nil, err
	}
	r := &Remote{backend: a.backend(), scrubber: a.scrubber()}
	r.turns = newTurns(r.connections, a.mayRedirect())
	r.traits = mirror.Traits{Root: a.Path, Transfers: cmp.Or(settings.Transfers, r.transfers)}
	r.traits.Name, _ = Name(settings.Remote, settings.Dir) // resolve has parsed it
	if settings.Notices != nil {
		fs.SetLogger(&noticeHandler{out: settings.Notices, scrubber: r.scrubber})
	}
	if ctx, err = tune(ctx, settings, r.backend, r.traits.Transfers); err != nil {
		return nil, err
	}
	if r.fs, err = fs.NewFs(ctx, r.connectionString(a)); errors.Is(err, fs.ErrorIsFile) {
		return nil, hint.Usage(hint.With(fmt.Errorf("%s is a file", r.traits.Name), "set remote to its folder, and name the file in include"))
	} else if err != nil {
		return nil, mirror.CannotRead(r.traits, r.translate(err))
	}
	features := r.fs.Features()
	r.traits.ListsFlat, r.traits.Ranges = features.ListR != nil, features.BucketBased
	if a.info.Name == "local" {
		r.localRoot = a.Path
	}
	if r.checksum = freeChecksum(r.fs); r.checksum != rclonehash.None {
		r.traits.NewChecksum = r.newChecksum
	}
	return r, nil
}

func (r *Remote) connectionString(a address) string {
	options, root := map[string]string{}, a.Path
	maps.Copy(options, r.options)
	if r.rawNames {
		options["encoding"] = "Raw"
		if a.info.Name != "local" { // its root is taken as it is
			root = r.toRclone(root)
		}
	}
	if r.lazyObjects {
		options["no_head_object"] = "true"
		// Below a bucket's root, both backends would make a request to see whether the root is a file, and misread its failure.
		root, r.prefix, _ = strings.Cut(strings.Trim(root, "/"), "/")
		if r.prefix != "" {
			r.prefix += "/"
		}
	}
	return a.with(options, root)
}

// freeChecksum picks a hash that the storage keeps. SFTP and local folders would read the whole file for one.
func freeChecksum(f fs.Fs) rclonehash.Type {
	switch hashes := f.Hashes; {
	case f.Features().SlowHash:
		return rclonehash.None
	case hashes().Contains(rclonehash.MD5):
		return rclonehash.MD5
	default:
		return hashes().GetOne()
	}
}

func (r *Remote) newChecksum() mirror.Checksum {
	hasher, _ := rclonehash.NewMultiHasherTypes(rclonehash.NewHashSet(r.checksum)) // the backend named the type
	return checksum{hasher, r.checksum}
}

type checksum struct {
	*rclonehash.MultiHasher
	kind rclonehash.Type
}

func (c checksum) Hex() string { return c.Sums()[c.kind] }
