package main

import "context"

// A scenario prints one table. An error ends it, but not the benchmark.
type scenario struct {
	group, name, about string
	run                func(context.Context, *bench) error
}

const (
	manyFiles  = 20_000
	smallRows  = 220       // 22 KB
	largeRows  = 1_000_000 // 100 MB
	syncMemory = 512e6
	diffMemory = 1e9
)

var scenarios = []scenario{
	{"targets", "many", "20,000 CSVs of 22 KB, of which 2,000 gain a row each day",
		shape{vendor: smallFiles(manyFiles, sameTenth), days: 30, first: 2, daily: 2, growth: 10, quiet: 5, then: nothingNew}.run},
	{"targets", "large", "4 CSVs of 100 MB, of which 2 have 0.1% revised and 4,000 rows added each day",
		shape{vendor: largeFiles(4, largeRows, revise), days: 30, first: 2.5, daily: 4, growth: 10, then: nothingNew}.run},
	{"targets", "diff", "two versions of a CSV of 1,000,000 rows", diffShapes},

	{"shapes", "histories", "real histories, replayed a snapshot a day", histories},
	{"shapes", "local", "many, from a local folder",
		shape{vendor: smallFiles(manyFiles, sameTenth), days: 5, serve: serveFolder}.run},
	{"shapes", "sftp", "many, from OpenSSH with no added delay",
		shape{vendor: smallFiles(manyFiles, sameTenth), days: 5, serve: serveSFTP}.run},
	{"shapes", "few", "many, but 20 files change each day",
		shape{vendor: smallFiles(manyFiles, anyTwenty), days: 5, peersStartCloned: true}.run},
	{"shapes", "rotating", "many, but a different tenth changes each day",
		shape{vendor: smallFiles(manyFiles, nextTenth), days: 12, peersStartCloned: true}.run},
	{"shapes", "resorted", "a CSV of 100 MB in a new order each day",
		shape{vendor: largeFiles(1, largeRows, resort), days: 3}.run},
	{"shapes", "rewritten", "a CSV of 100 MB in which every row changes each day",
		shape{vendor: largeFiles(1, largeRows, reviseAll), days: 3}.run},
	{"shapes", "incompressible", "4 files of 25 MB of random bytes, of which 2 are replaced each day",
		shape{vendor: randomFiles(4, 25e6), days: 3}.run},
	{"shapes", "slow-link", "a CSV of 100 MB at 10 MB/s a connection",
		shape{vendor: largeFiles(1, largeRows, revise), days: 1, bandwidth: 10e6}.run},

	{"scale", "200k-files", "many, ten times over, in one folder",
		shape{vendor: smallFiles(10*manyFiles, sameTenth), days: 2, alone: true, memory: syncMemory}.run},
	{"scale", "2gb-file", "a CSV of 2 GB, with 0.1% revised and 4,000 rows added each day",
		shape{vendor: largeFiles(1, 20*largeRows, patch(4000)), days: 2, alone: true, memory: syncMemory, then: diffNewest}.run},
	{"scale", "5gb-file", "a CSV of 5 GB, synced and read back",
		shape{vendor: largeFiles(1, 50*largeRows, nil), alone: true, memory: syncMemory, then: readBack}.run},

	{"resume", "resume-many", "a first sync of many, killed at 80% of the bytes",
		shape{vendor: smallFiles(manyFiles, sameTenth)}.resume},
	{"resume", "resume-large", "the same for large",
		shape{vendor: largeFiles(4, largeRows, revise)}.resume},

	{"age", "age-many", "a year of 2,000 CSVs of 22 KB, of which 200 gain a row each day",
		shape{vendor: withRecall(smallFiles(manyFiles/10, sameTenth)), days: 365}.age},
	// Adding 4,000 rows a day would more than double the file, and hide the effect of age.
	{"age", "age-large", "a year of a CSV of 100 MB, with 0.1% revised and 400 rows added each day",
		shape{vendor: withRecall(largeFiles(1, largeRows, patch(400))), days: 365, historyTarget: 10}.age},
}
