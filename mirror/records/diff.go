package records

// Status says what happened to a file.
type Status string

// What can happen to a file.
const (
	Added   Status = "added"
	Changed Status = "changed"
	Deleted Status = "deleted"
)

// Op says what happened to a record.
type Op uint8

// What can happen to a record. A Fill differs only by its values in added columns.
const (
	unchanged Op = iota
	Add
	Remove
	Change
	Fill
)

func (o Op) String() string { return [...]string{"", "add", "remove", "change", "fill"}[o] }

// Counts are numbers of records.
type Counts struct{ Added, Removed, Changed, Filled int64 }

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	*c = Counts{c.Added + other.Added, c.Removed + other.Removed, c.Changed + other.Changed, c.Filled + other.Filled}
}

// Of is the number of records with an op.
func (c Counts) Of(op Op) int64 {
	return [...]int64{Add: c.Added, Remove: c.Removed, Change: c.Changed, Fill: c.Filled}[op]
}

// Total is the number of records that differ in any way.
func (c Counts) Total() int64 { return c.Added + c.Removed + c.Changed + c.Filled }

// Rename is a column's old and new name.
type Rename struct{ From, To string }

// ColumnChanges are the differences between two headers.
type ColumnChanges struct {
	Added, Removed []string
	Renamed        []Rename
}

// Any reports whether the headers differ by more than their order.
func (c ColumnChanges) Any() bool { return len(c.Added)+len(c.Removed)+len(c.Renamed) > 0 }

// Diff is the difference between two versions of one file.
type Diff struct {
	Path             string
	Status           Status
	OldSize, NewSize int64
	// IsTable is false for a file that is only reported by size.
	IsTable bool
	// Unreadable is set for a table that could not be read. The fields below are then empty.
	Unreadable *UnreadableError

	// OldColumns and NewColumns are empty for a version that is absent or empty. See also ColumnName.
	OldColumns, NewColumns []string
	// Columns is empty for an added or deleted file.
	Columns     ColumnChanges
	Key         []Column
	KeyInferred bool
	KeyRepeats  bool
	Counts      Counts
	// Notes tell people of choices made in reading the table.
	Notes []string
	// FormChange is a phrase such as "differs in line ends", set when Differs is false.
	FormChange string

	layout  *layout
	only    Op
	batches []func() (batch, error)
}

// Differs is false when two readable versions of a table differ only in form.
func (d *Diff) Differs() bool {
	return d.Status != Changed || !d.IsTable || d.Unreadable != nil || d.Counts.Total() > 0 || d.Columns.Any()
}

// AllColumns lists the new version's columns, then the removed ones.
func (d *Diff) AllColumns() []Column {
	if d.layout == nil {
		return nil
	}
	return d.layout.columns
}

// StatusOf gives the status of a file that differs between two versions, either of which may lack it.
func StatusOf(hasOld, hasNew bool) Status {
	switch {
	case !hasOld:
		return Added
	case !hasNew:
		return Deleted
	}
	return Changed
}
