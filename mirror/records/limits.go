package records

// Input past these limits is refused as unreadable.
const (
	maxRecordSize = 32 << 20
	maxColumns    = 1 << 16

	maxSelectionSize = 128 << 20

	maxUnpackedSize = 64 << 30
	// Past freeUnpackedSize, content may be at most maxExpansion times its compressed size.
	freeUnpackedSize = 256 << 20
	maxExpansion     = 500
)

// smallFile is the size up to which files are worked on side by side, each by one core.
const smallFile = 1 << 20

// recordOverhead is about what the indexes of a comparison cost for each record, in bytes.
const recordOverhead = 64

// memoryBudget is how much two versions may cost, in bytes and overhead, to be
// compared in one piece. Tests lower it to make small tables spill.
var memoryBudget int64 = 512 << 20
