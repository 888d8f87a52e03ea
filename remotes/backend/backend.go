// Package backend offers a mirror's past as a read-only rclone remote, such as
// :datamirror,repository=data,at=2026-05-28:. Import it for its side effect, as any
// out-of-tree backend; it brings in no other. docs/rclone-backend.md describes it.
package backend

import (
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/rclone/rclone/backend/overview"
	"github.com/rclone/rclone/fs"
	rcloneconfig "github.com/rclone/rclone/fs/config"
	"github.com/rclone/rclone/fs/config/configmap"
	"github.com/rclone/rclone/fs/config/configstruct"
	"github.com/rclone/rclone/fs/fserrors"
	"github.com/rclone/rclone/fs/hash"
	"github.com/rclone/rclone/lib/encoder"
	"github.com/rclone/rclone/lib/env"

	"github.com/datamirror/datamirror/mirror/hint"
)

// Name is the backend's type in rclone.
const Name = "datamirror"

func init() {
	fs.Register(&fs.RegInfo{
		Name: Name, Description: "The past of a datamirror repository (read-only)", NewFs: NewFs,
		Overview: &overview.BackendConfig{Backend: Name, Name: Name},
		Options: []fs.Option{
			{Name: "repository", Default: ".", Help: "The mirror's folder, or a clone of it."},
			{Name: "at", Help: "A day, a time or a git revision; or \"all\" for one folder a day.\n\nThe default is the newest sync."},
			// As on local disks and S3, so that a name arrives there as the vendor wrote it.
			{Name: rcloneconfig.ConfigEncoding, Help: rcloneconfig.ConfigEncodingHelp, Advanced: true, Default: encoder.Base | encoder.EncodeInvalidUtf8},
		},
	})
}

type options struct {
	Repository string               `config:"repository"`
	At         string               `config:"at"`
	Encoding   encoder.MultiEncoder `config:"encoding"`
}

var errReadOnly = fserrors.NoRetryError(fmt.Errorf("a mirror's past is read-only: %w", fs.ErrorPermissionDenied))

// Fs is a folder of a mirror's past.
type Fs struct {
	name, root string
	options
	features *fs.Features
	past     *past
}

// NewFs opens the remote.
func NewFs(ctx context.Context, name, root string, settings configmap.Mapper) (fs.Fs, error) {
	f := &Fs{name: name, root: strings.Trim(path.Clean("/"+root), "/")}
	err := configstruct.Set(settings, &f.options)
	if err == nil {
		f.past, err = openPast(env.ShellExpand(f.Repository), f.At)
	}
	if next := hint.Of(err); next != "" {
		return nil, fmt.Errorf("%w (hint: %s)", err, next)
	} else if err != nil {
		return nil, err
	}
	f.features = (&fs.Features{SlowHash: true, SlowModTime: true}).Fill(ctx, f)
	if _, err := f.NewObject(ctx, ""); err == nil {
		f.root = strings.Trim(path.Dir("/"+f.root), "/")
		return f, fs.ErrorIsFile
	}
	return f, nil
}

// Name implements fs.Info.
func (f *Fs) Name() string { return f.name }

// Root implements fs.Info.
func (f *Fs) Root() string { return f.root }

func (f *Fs) String() string { return fmt.Sprintf("mirror %s at %q", f.Repository, f.At) }

// Precision is that of a commit's time.
func (f *Fs) Precision() time.Duration { return time.Second }

// Hashes are computed from the content when asked for, since a blob's id is no hash of the file alone.
func (f *Fs) Hashes() hash.Set { return hash.Supported() }

// Features implements fs.Info.
func (f *Fs) Features() *fs.Features { return f.features }

func (f *Fs) locate(remote string) (place, error) {
	return f.past.locate(f.Encoding.FromStandardPath(path.Join(f.root, remote)))
}

// List implements fs.Fs. It leaves out links and submodules, which only people's own commits can add.
func (f *Fs) List(_ context.Context, dir string) (entries fs.DirEntries, err error) {
	folder, err := f.locate(dir)
	if err != nil {
		return nil, err
	}
	if !folder.entry.IsDir() {
		return nil, fs.ErrorDirNotFound
	}
	children, err := f.past.list(folder)
	for _, child := range children {
		remote := path.Join(dir, f.Encoding.ToStandardName(child.entry.Name))
		if child.entry.IsDir() {
			entries = append(entries, fs.NewDir(remote, child.moment()))
		} else if child.entry.IsPlainFile() {
			object, err := f.newObject(remote, child)
			if err != nil {
				return nil, err
			}
			entries = append(entries, object)
		}
	}
	return entries, err
}

// NewObject implements fs.Fs.
func (f *Fs) NewObject(_ context.Context, remote string) (fs.Object, error) {
	file, err := f.locate(remote)
	switch {
	case err != nil:
		return nil, err
	case file.entry.IsDir():
		return nil, fs.ErrorIsDir
	case !file.entry.IsPlainFile():
		return nil, fs.ErrorObjectNotFound
	}
	return f.newObject(remote, file)
}

// Put refuses.
func (f *Fs) Put(context.Context, io.Reader, fs.ObjectInfo, ...fs.OpenOption) (fs.Object, error) {
	return nil, errReadOnly
}

// Mkdir refuses.
func (f *Fs) Mkdir(context.Context, string) error { return errReadOnly }

// Rmdir refuses.
func (f *Fs) Rmdir(context.Context, string) error { return errReadOnly }
