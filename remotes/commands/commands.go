// Package commands is rclone's own command line, cut down to the everyday commands.
package commands

import (
	"os"

	_ "github.com/rclone/rclone/backend/all" // as in rclone itself
	"github.com/rclone/rclone/cmd"
	"github.com/rclone/rclone/fs"
	"github.com/spf13/cobra"

	// Each adds itself to rclone's root command.
	_ "github.com/rclone/rclone/cmd/cat"
	_ "github.com/rclone/rclone/cmd/check"
	_ "github.com/rclone/rclone/cmd/config"
	_ "github.com/rclone/rclone/cmd/copy"
	_ "github.com/rclone/rclone/cmd/copyto"
	_ "github.com/rclone/rclone/cmd/hashsum"
	_ "github.com/rclone/rclone/cmd/listremotes"
	_ "github.com/rclone/rclone/cmd/ls"
	_ "github.com/rclone/rclone/cmd/lsd"
	_ "github.com/rclone/rclone/cmd/lsf"
	_ "github.com/rclone/rclone/cmd/lsjson"
	_ "github.com/rclone/rclone/cmd/lsl"
	_ "github.com/rclone/rclone/cmd/md5sum"
	_ "github.com/rclone/rclone/cmd/obscure"
	_ "github.com/rclone/rclone/cmd/serve/http"
	_ "github.com/rclone/rclone/cmd/serve/s3"
	_ "github.com/rclone/rclone/cmd/sha1sum"
	_ "github.com/rclone/rclone/cmd/size"
	_ "github.com/rclone/rclone/cmd/sync"
	_ "github.com/rclone/rclone/cmd/tree"
	_ "github.com/rclone/rclone/cmd/version"

	"github.com/datamirror/datamirror/remotes/backend"
)

// Defaults come from a mirror.toml. Either may be empty.
type Defaults struct{ RcloneConfig, Repository string }

// Run runs one rclone command on the process's own streams. It may end the process, with rclone's exit code.
// about heads its help.
func Run(args []string, about string, defaults Defaults) error {
	if defaults.RcloneConfig != "" {
		// As in a sync it wins over the environment. Rclone's --config wins over both.
		if err := os.Setenv("RCLONE_CONFIG", defaults.RcloneConfig); err != nil {
			return err
		}
	}
	if defaults.Repository != "" {
		fs.MustFind(backend.Name).Options.SetDefault("repository", defaults.Repository)
	}
	cmd.Root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "datamirror rclone"}
	cmd.Root.Long, cmd.Root.CompletionOptions.DisableDefaultCmd = about, true
	cmd.Root.SetArgs(args)
	cmd.Main()
	return nil
}

// Names returns the commands.
func Names() (names []string) {
	for _, command := range cmd.Root.Commands() {
		names = append(names, command.Name())
	}
	return append(names, "help")
}
