package config

import (
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"
)

// Template returns a commented mirror.toml that sets remote and, if there are any, the include patterns.
func Template(remote string, include []string) (string, error) {
	remoteLine, err := toml.Marshal(map[string]any{"remote": remote})
	includeLine := []byte(`# include = ["prices/**"]` + "\n")
	if err == nil && len(include) > 0 {
		includeLine, err = toml.Marshal(map[string]any{"include": include})
	}
	return fmt.Sprintf(strings.TrimPrefix(template, "\n"), remoteLine, includeLine), err
}

const template = `
# Settings for datamirror. Only remote is required. Relative paths start at this file.

# An rclone remote, a connection string, or a local folder. It is only ever read.
%s
# The git repository that holds the mirror.
# repository = "data"

# The zone that decides which day a sync belongs to. The default is this machine's.
# timezone = "Asia/Tokyo"

# What to mirror. The default is everything. A selected dataset's logs always come along.
%s# exclude = ["**/*.pdf"]

# How often each dataset is compared by listing, to catch what no log announced.
# full_every = "7d"

# transfers = 128          # requests at a time; the default is 128 for S3, GCS and Azure
# bwlimit = "20M"          # bytes a second
# timeout = "2m"           # how long a connection may stall
# rclone_config = "rclone.conf"

# How to read tables for record diffs. For each setting, the first match wins.
# [[table]]
# match = "prices/*.csv"
# key = ["code", "date"]   # "#8" is the eighth column
# ignore = ["fetched_at"]
# encoding = "cp932"       # the default is UTF-8; a BOM always wins
# delimiter = ","
# header = 1               # its line number; 0 for none

# [commit]
# name = "datamirror"
# email = "datamirror@localhost"
# signing_key = "mirror_ed25519"   # an SSH private key without a passphrase

# Shell commands. They get facts in DATAMIRROR_* variables and as JSON on standard input.
# [hooks]
# on_change = "datamirror changes feed"
# on_failure = 'echo "$DATAMIRROR_ERROR" | mail -s datamirror root'
# timeout = "10m"

# Where each sync pushes: a git remote's name, or a URL.
# [push]
# remote = "backup"
# timeout = "1h"

# [metrics]
# textfile = "/var/lib/prometheus/node-exporter/datamirror.prom"

# "datamirror status" exits 3 when a dataset has had no delivery for this long.
# [[expect]]
# dataset = "prices"
# every = "4d"
`
