// Package report renders results for people and programs. For record diffs,
// start at package formats. The slim git driver links this package, so anything
// that is slow to start belongs in a package below it.
package report
