package main

import (
	"io"
	"os"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/datamirror/datamirror/remotes/commands"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return `Examples:

	source <(datamirror completion bash)
	datamirror completion zsh >> ~/.zshrc
	datamirror completion fish > ~/.config/fish/completions/datamirror.fish`
}

// Each script asks the program on PATH, so it outlives an upgrade or a move.
var completionScripts = map[string]string{
	"bash": "complete -o filenames -C datamirror datamirror\n",
	"zsh": `(( $+functions[compdef] )) || { autoload -U compinit && compinit }
autoload -U +X bashcompinit && bashcompinit
complete -C datamirror datamirror
`,
	"fish": `function __datamirror_complete
    set -lx COMP_LINE (commandline -cp)
    set -lx COMP_POINT -1
    datamirror
end
complete -f -c datamirror -a '(__datamirror_complete)'
`,
}

func (c *completionCommand) Run(e *environment) error {
	_, err := io.WriteString(e.stdout, completionScripts[c.Shell])
	return err
}

// answerCompletion prints the candidates if a shell is asking for them, and reports whether one was.
func answerCompletion(parser *kong.Kong) (asked bool) {
	if os.Getenv("COMP_LINE") == "" {
		return false
	}
	files := complete.PredictFiles("*")
	rclone := complete.PredictFunc(func(typed complete.Args) []string {
		if len(typed.Completed) == 0 {
			return commands.Names()
		}
		return files.Predict(typed)
	})
	kongplete.Complete(parser, kongplete.WithExitFunc(func(int) {}),
		kongplete.WithPredictors(map[string]complete.Predictor{"file": files, "dir": complete.PredictDirs("*"), "rclone": rclone}))
	return true
}
