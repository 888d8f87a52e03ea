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
// Where that has no candidate, the shell completes a file's name itself.
var completionScripts = map[string]string{
	"bash": "complete -o default -C datamirror datamirror\n",
	"zsh": `(( $+functions[compdef] )) || { autoload -U compinit && compinit }
autoload -U +X bashcompinit && bashcompinit
complete -o default -C datamirror datamirror
`,
	"fish": `function __datamirror_complete
    set -lx COMP_LINE (commandline -cp)
    set -lx COMP_POINT -1
    datamirror | string match -r '.+'; or __fish_complete_path (commandline -ct)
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
	rclone := complete.PredictFunc(func(typed complete.Args) []string {
		if len(typed.Completed) == 0 {
			return commands.Names()
		}
		return nil
	})
	kongplete.Complete(parser, kongplete.WithExitFunc(func(int) {}), kongplete.WithPredictor("rclone", rclone))
	return true
}
