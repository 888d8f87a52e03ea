package remotes

import "time"

// backend is what we know of one kind of storage beyond rclone's interfaces.
type backend struct {
	transfers       int
	lowLevelRetries int
	// connections limits the requests in flight where each needs a costly connection; reads share them.
	connections int
	// rawNames asks rclone not to translate names, so that a log's line is the storage's key.
	rawNames bool
	// lazyObjects says that an object can be opened without asking for it first,
	// and that the answer describes the very version that it carries.
	lazyObjects bool
	// timeGrain is the finest time that all kinds of request report alike.
	timeGrain time.Duration
	options   map[string]string
}

// A bucket's speed is its latency times the requests in flight.
const bucketTransfers = 128

var backends = map[string]backend{
	"s3":                   {transfers: bucketTransfers, lowLevelRetries: 1, rawNames: true, lazyObjects: true, timeGrain: time.Second},
	"azureblob":            {transfers: bucketTransfers, lowLevelRetries: 1, rawNames: true, lazyObjects: true, timeGrain: time.Second},
	"google cloud storage": {transfers: bucketTransfers, lowLevelRetries: 1, rawNames: true},
	// We run no remote command, so the probe for a shell, whose result rclone would write into the user's config, is off.
	"sftp":  {transfers: 32, connections: 8, lowLevelRetries: 1, rawNames: true, options: map[string]string{"shell_type": "none"}},
	"local": {transfers: 8, lowLevelRetries: 1, rawNames: true},
}

// otherBackend is careful with services that limit their request rate.
var otherBackend = backend{transfers: 8, lowLevelRetries: 5}
