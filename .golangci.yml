version: "2"

linters:
  default: none
  enable:
    - bodyclose   # a body left open holds one of a limited number of connections
    - depguard    # imports run one way, and each large library has one home
    - errcheck    # an ignored write error is lost history
    - errorlint   # hints and exit codes travel in wrapped errors
    - govet       # copied locks, wrong format verbs
    - ineffassign # usually an error overwritten before it was checked
    - staticcheck # bugs, and calls that a library has deprecated
    - unused      # dead code

  settings:
    staticcheck:
      # The default checks, less QF1008: naming an embedded field often says which method is meant.
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, -QF1008]

    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # Removing a temporary file is best effort.
        - os.Remove
        - os.RemoveAll

    # The packages form rows, and each imports only from the rows below its own:
    #
    #   cmd
    #   remotes
    #   mirror/report, changes, demo
    #   mirror/purge
    #   mirror/verify
    #   mirror/monitor
    #   mirror
    #   mirror/archive
    #   mirror/gitsetup, message, state
    #   mirror/config, feed
    #   mirror/records
    #   gitstore
    #   mirror/hint, parallel, secrets
    #
    # Each rule denies the whole module and allows the lower rows. A trailing $
    # means that package alone. Tests and the benchmark may import any of ours.
    depguard:
      rules:
        go-git:
          files: ["$all", "!**/gitstore/**"]
          deny:
            - pkg: github.com/go-git/
              desc: go-git lives in gitstore
        rclone:
          files: ["$all", "!**/remotes/**"]
          deny:
            - pkg: github.com/rclone/
              desc: rclone lives in remotes
        diff-driver:
          files: ["**/cmd/git-datamirror/**", "!$test"]
          deny:
            - pkg: github.com/datamirror/datamirror/remotes
              desc: git starts the driver once a file, and rclone is slow to start
        remotes:
          files: ["**/remotes/**", "!$test"]
          deny:
            - pkg: github.com/datamirror/datamirror/cmd
              desc: &order a package imports only from the rows below its own; see .golangci.yml
        tasks:
          files: ["**/mirror/{report,purge,changes,demo}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/datamirror/datamirror/mirror/purge
            - github.com/datamirror/datamirror/mirror/monitor
            - github.com/datamirror/datamirror/mirror/verify
            - github.com/datamirror/datamirror/mirror/report
            - github.com/datamirror/datamirror/mirror$
            - github.com/datamirror/datamirror/mirror/archive
            - github.com/datamirror/datamirror/mirror/gitsetup
            - github.com/datamirror/datamirror/mirror/message
            - github.com/datamirror/datamirror/mirror/state
            - github.com/datamirror/datamirror/mirror/config
            - github.com/datamirror/datamirror/mirror/feed
            - github.com/datamirror/datamirror/mirror/records
            - github.com/datamirror/datamirror/gitstore
            - github.com/datamirror/datamirror/mirror/hint
            - github.com/datamirror/datamirror/mirror/parallel
            - github.com/datamirror/datamirror/mirror/secrets
          deny: &ours
            - pkg: github.com/datamirror/datamirror
              desc: *order
        checks:
          files: ["**/mirror/{monitor,verify}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/datamirror/datamirror/mirror/monitor
            - github.com/datamirror/datamirror/mirror$
            - github.com/datamirror/datamirror/mirror/archive
            - github.com/datamirror/datamirror/mirror/gitsetup
            - github.com/datamirror/datamirror/mirror/message
            - github.com/datamirror/datamirror/mirror/state
            - github.com/datamirror/datamirror/mirror/config
            - github.com/datamirror/datamirror/mirror/feed
            - github.com/datamirror/datamirror/mirror/records
            - github.com/datamirror/datamirror/gitstore
            - github.com/datamirror/datamirror/mirror/hint
            - github.com/datamirror/datamirror/mirror/parallel
            - github.com/datamirror/datamirror/mirror/secrets
          deny: *ours
        engine:
          files: ["**/mirror/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/datamirror/datamirror/mirror/archive
            - github.com/datamirror/datamirror/mirror/gitsetup
            - github.com/datamirror/datamirror/mirror/message
            - github.com/datamirror/datamirror/mirror/state
            - github.com/datamirror/datamirror/mirror/config
            - github.com/datamirror/datamirror/mirror/feed
            - github.com/datamirror/datamirror/mirror/records
            - github.com/datamirror/datamirror/gitstore
            - github.com/datamirror/datamirror/mirror/hint
            - github.com/datamirror/datamirror/mirror/parallel
            - github.com/datamirror/datamirror/mirror/secrets
          deny: *ours
        archive:
          files: ["**/mirror/archive/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/datamirror/datamirror/mirror/gitsetup
            - github.com/datamirror/datamirror/mirror/message
            - github.com/datamirror/datamirror/mirror/state
            - github.com/datamirror/datamirror/mirror/config
            - github.com/datamirror/datamirror/mirror/feed
            - github.com/datamirror/datamirror/mirror/records
            - github.com/datamirror/datamirror/gitstore
            - github.com/datamirror/datamirror/mirror/hint
            - github.com/datamirror/datamirror/mirror/parallel
            - github.com/datamirror/datamirror/mirror/secrets
          deny: *ours
        conventions:
          files: ["**/mirror/{gitsetup,message,state}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/datamirror/datamirror/mirror/config
            - github.com/datamirror/datamirror/mirror/feed
            - github.com/datamirror/datamirror/mirror/records
            - github.com/datamirror/datamirror/gitstore
            - github.com/datamirror/datamirror/mirror/hint
            - github.com/datamirror/datamirror/mirror/parallel
            - github.com/datamirror/datamirror/mirror/secrets
          deny: *ours
        inputs:
          files: ["**/mirror/{config,feed}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/datamirror/datamirror/mirror/records
            - github.com/datamirror/datamirror/gitstore
            - github.com/datamirror/datamirror/mirror/hint
            - github.com/datamirror/datamirror/mirror/parallel
            - github.com/datamirror/datamirror/mirror/secrets
          deny: *ours
        records:
          files: ["**/mirror/records/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/datamirror/datamirror/gitstore/disk
            - github.com/datamirror/datamirror/mirror/hint
            - github.com/datamirror/datamirror/mirror/parallel
            - github.com/datamirror/datamirror/mirror/secrets
          deny: *ours
        gitstore:
          files: ["**/gitstore/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/datamirror/datamirror/gitstore
            - github.com/datamirror/datamirror/mirror/hint
            - github.com/datamirror/datamirror/mirror/parallel
            - github.com/datamirror/datamirror/mirror/secrets
          deny: *ours
        leaves:
          files: ["**/mirror/{hint,parallel,secrets}/**", "!$test"]
          deny: *ours

  exclusions:
    rules:
      # Closing loses nothing after a read or an earlier failure. The linter cannot
      # tell those from a write, whose Close must be checked all the same.
      - linters: [errcheck]
        text: Error return value of `.*[cC]lose` is not checked

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
