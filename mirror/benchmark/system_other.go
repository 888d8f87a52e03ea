//go:build !unix

package main

import (
	"errors"
	"io/fs"
	"os/exec"
)

func cancelChildrenToo(*exec.Cmd) {}

func flushDisks() error { return errors.New("the benchmark needs a Unix system") }

func sizeOnDisk(info fs.FileInfo) int64 { return info.Size() }
