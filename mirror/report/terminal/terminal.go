// Package terminal decides on colour and paging.
package terminal

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"

	"golang.org/x/term"
)

// Is reports whether w is a terminal.
func Is(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Color reports whether output to w should be coloured.
func Color(w io.Writer) bool { return Is(w) && ColorAllowed() }

// ColorAllowed reports whether the environment permits colour on a terminal.
func ColorAllowed() bool { return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" }

// Page calls write with the input of $PAGER, or of less, if stdout is a
// terminal, and with stdout itself otherwise. It returns once the user has left
// the pager. Leaving early makes writes fail, which Page does not count as an error.
func Page(stdout io.Writer, write func(w io.Writer, color bool) error) error {
	pager := pagerCommand()
	if !Is(stdout) || pager == nil {
		return write(stdout, Color(stdout))
	}
	pager.Stdout, pager.Stderr = stdout, os.Stderr
	if _, set := os.LookupEnv("LESS"); !set {
		pager.Env = append(os.Environ(), "LESS=FRX") // as git: quit if it fits, pass colours, keep the screen
	}
	input, err := pager.StdinPipe()
	if err != nil {
		return err
	}
	if pager.Start() != nil {
		return write(stdout, Color(stdout))
	}
	// Ctrl-C belongs to the pager: dying under it would leave the terminal in raw mode.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	err = write(pagerInput{input}, Color(stdout))
	_ = input.Close()
	_ = pager.Wait()
	if errors.Is(err, errPagerLeft) {
		return nil
	}
	return err
}

var errPagerLeft = errors.New("the pager has quit")

type pagerInput struct{ pipe io.Writer }

func (p pagerInput) Write(text []byte) (int, error) {
	n, err := p.pipe.Write(text)
	if err != nil {
		err = errPagerLeft
	}
	return n, err
}

// pagerCommand returns nil when paging is off or the pager is not installed.
func pagerCommand() *exec.Cmd {
	command, set := os.LookupEnv("PAGER")
	if !set {
		command = "less"
	}
	words := strings.Fields(command)
	if len(words) == 0 || command == "cat" {
		return nil
	}
	if _, err := exec.LookPath(words[0]); err != nil && !strings.ContainsAny(words[0], `"'=`) {
		return nil
	}
	if runtime.GOOS == "windows" {
		return exec.Command(words[0], words[1:]...)
	}
	return exec.Command("sh", "-c", command)
}
