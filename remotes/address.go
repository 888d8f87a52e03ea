package remotes

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/rclone/rclone/fs"
	rcloneconfig "github.com/rclone/rclone/fs/config"
	"github.com/rclone/rclone/fs/config/configmap"
	"github.com/rclone/rclone/fs/fspath"

	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/secrets"
)

// address is a remote taken apart, with any aliases followed.
type address struct {
	fspath.Parsed
	info    *fs.RegInfo
	options *configmap.Map
}

var cutOptions = regexp.MustCompile(`^//|^[^:/]+,\w+=.*:`)

func parse(remote, dir string) (fspath.Parsed, error) {
	parsed, err := fspath.Parse(remote)
	switch {
	case err != nil:
		return parsed, hint.Usage(hint.With(fmt.Errorf("remote: %w", err), `write NAME:bucket/folder, :s3,key=value:bucket, or a folder; quote a value that holds ":" or ","`))
	case parsed.Name != "" && cutOptions.MatchString(parsed.Path):
		// An unquoted URL or port ends the options at its colon, so the "path" may hold the credentials that followed.
		return parsed, hint.Usage(hint.With(errors.New("remote holds a URL, which is no rclone remote"),
			`make a remote with "datamirror rclone config" and write NAME:bucket; in a connection string, quote URLs: endpoint='https://host'`))
	case parsed.Name == "":
		parsed.Path = filepath.ToSlash(filepath.Clean(config.Absolute(dir, parsed.Path)))
	}
	return parsed, nil
}

// Name returns a remote without its options, which is where credentials go. A folder's name is its absolute path.
func Name(remote, dir string) (string, error) {
	parsed, err := parse(remote, dir)
	if err != nil || parsed.Name == "" {
		return parsed.Path, err
	}
	// A wrapping backend may take another connection string for its path.
	if inner, err := fspath.Parse(parsed.Path); err == nil && len(inner.Config) > 0 {
		parsed.Path = inner.Name + ":" + inner.Path
	}
	return parsed.Name + ":" + strings.TrimRight(parsed.Path, "/"), nil
}

// resolve follows aliases itself, because rclone's would not pass our options on.
func resolve(remote, dir string) (address, error) {
	for range 10 {
		parsed, err := parse(remote, dir)
		if err != nil {
			return address{}, err
		}
		a := address{Parsed: parsed}
		if a.info, _, _, a.options, err = fs.ConfigFs(a.with(nil, a.Path)); err != nil {
			return a, unknownRemote(parsed.Name, err)
		}
		if a.info.Name != "alias" {
			return a, nil
		}
		target, _ := a.options.Get("remote")
		remote = fspath.JoinRootPath(target, a.Path)
	}
	return address{}, hint.Usage(errors.New("the remote is an alias that leads back to itself"))
}

func unknownRemote(name string, err error) error {
	if !errors.Is(err, fs.ErrorNotFoundInConfigFile) {
		return hint.Usage(hint.With(fmt.Errorf("remote %s: %w", name, err), "`datamirror rclone help backends` lists the backends"))
	}
	next := "create it with `datamirror rclone config`, or set rclone_config"
	if names := rcloneconfig.GetRemoteNames(); len(names) > 0 {
		next += "; the remotes there are: " + strings.Join(names, ", ")
	}
	return hint.Usage(hint.With(fmt.Errorf("no remote named %q in %s", name, rcloneconfig.GetConfigPath()), "%s", next))
}

// with returns the connection string for path, with further options.
func (a address) with(options map[string]string, path string) string {
	all := configmap.Simple{}
	maps.Copy(all, a.Config)
	maps.Copy(all, options)
	name := a.Name
	if name == "" {
		name = ":local"
	}
	if len(all) > 0 {
		name += "," + all.String()
	}
	return name + ":" + path
}

func (a address) backend() backend {
	b, known := backends[a.info.Name]
	if !known {
		return otherBackend
	}
	// Windows cannot hold every name, and a user who chose an encoding knows why.
	_, chosen := a.options.GetPriority("encoding", configmap.PriorityConfig)
	b.rawNames = b.rawNames && !chosen && (a.info.Name != "local" || runtime.GOOS != "windows")
	return b
}

// mayRedirect reports whether the first answer may be Amazon's redirect to the
// bucket's region, which makes requests that are in flight meanwhile fail.
func (a address) mayRedirect() bool {
	endpoint, _ := a.options.Get("endpoint")
	return a.info.Name == "s3" && (endpoint == "" || strings.Contains(endpoint, "amazonaws"))
}

// publicOptions are sensitive to rclone, but no credentials, and an error is of little use without them.
var publicOptions = []string{"host", "user", "username", "account", "project_number", "namespace", "upstreams"}

// scrubber masks the values of the options that are credentials.
func (a address) scrubber() secrets.Scrubber {
	var values []string
	for _, option := range a.info.Options {
		value, _ := a.options.GetPriority(option.Name, configmap.PriorityConfig)
		if values = append(values, secrets.InURL(value)...); (option.Sensitive || option.IsPassword) && !slices.Contains(publicOptions, option.Name) {
			values = append(values, value)
		}
		// A wrapping backend names the remote beneath it, perhaps by a connection string.
		if inner, err := fspath.Parse(value); err == nil {
			values = slices.AppendSeq(values, maps.Values(inner.Config))
		}
	}
	return secrets.NewScrubber(values...)
}

// Absolute returns a local folder's absolute path, and any other remote as it is.
func Absolute(remote string) (string, error) {
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	parsed, err := parse(remote, here)
	if parsed.Name != "" {
		return remote, err
	}
	return parsed.Path, err
}
