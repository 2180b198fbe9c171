package projections

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"

	"coordinate-agents/schemas"
)

// Archive holds the records that a State has moved out of memory, as they were at one checkpoint.
type Archive interface {
	// Read returns a record's JSON, or nil.
	Read(table, id string) []byte
	// Shared is Read through decode. Its result may be cached, so nobody may change it.
	Shared(table, id string, decode func([]byte) any) any
	// Rows yields a table's rows, highest rank first.
	Rows(table string) iter.Seq[Row]
	// Each visits every record of a table. data is valid only during the visit.
	Each(table string, visit func(id string, data []byte))
}

// Row is what a list needs to know of a record, so that it can page and search without reading each.
type Row struct {
	ID string
	// Rank is a sequence: that of a job's last change, and of the creation of anything else.
	// It is 0 for a record that no list shows.
	Rank uint64
	// Status is empty where only the whole record can tell.
	Status string
	// Words are what a search looks in, beside the ID.
	Words string
	// Worktrees is true if the job has ever had one.
	Worktrees bool
}

func latestFirst(a, b Row) int { return cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(b.ID, a.ID)) }

// Archived is a record on its way to the archive. Data is nil for one that was deleted.
type Archived struct {
	Table string
	Row   Row
	Data  []byte
}

// Table holds records by ID: the open and the lately changed in memory, and the rest in the archive.
type Table[ID ~string, Record any] struct {
	// Held are the records in memory, which hide their archived versions. A deleted record is nil.
	Held map[ID]*Record
	Len  int

	name    string
	archive Archive
	row     func(*Record) Row
	// open reports whether a record has to stay in memory.
	open func(*Record) bool
}

// Get returns a record, or nil. Only Apply may change one.
func (t *Table[ID, Record]) Get(id ID) *Record {
	if record, held := t.Held[id]; held || t.archive == nil || id == "" {
		return record
	}
	record, _ := t.archive.Shared(t.name, string(id), func(data []byte) any { return decode[Record](data) }).(*Record)
	return record
}

// Rows yields every record's row, highest rank first.
func (t *Table[ID, Record]) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		var held []Row
		for id, record := range t.Held {
			if record != nil {
				held = append(held, t.rowOf(id, record))
			}
		}
		slices.SortFunc(held, latestFirst)
		for archived := range t.archivedRows() {
			for ; len(held) > 0 && latestFirst(held[0], archived) < 0; held = held[1:] {
				if !yield(held[0]) {
					return
				}
			}
			if _, hidden := t.Held[ID(archived.ID)]; !hidden && !yield(archived) {
				return
			}
		}
		slices.Values(held)(yield)
	}
}

// IDs yields every record's ID, highest rank first.
func (t *Table[ID, Record]) IDs() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for row := range t.Rows() {
			if !yield(ID(row.ID)) {
				return
			}
		}
	}
}

func (t *Table[ID, Record]) archivedRows() iter.Seq[Row] {
	if t.archive == nil {
		return slices.Values([]Row(nil))
	}
	return t.archive.Rows(t.name)
}

func (t *Table[ID, Record]) rowOf(id ID, record *Record) (row Row) {
	if t.row != nil && record != nil {
		row = t.row(record)
	}
	row.ID = string(id)
	return row
}

// hold brings a record into memory, where it may be changed. It returns nil if there is none.
func (t *Table[ID, Record]) hold(id ID) *Record {
	if record, held := t.Held[id]; held || t.archive == nil || id == "" {
		return record
	}
	data := t.archive.Read(t.name, string(id))
	if data == nil {
		return nil
	}

	t.Held[id] = decode[Record](data)
	return t.Held[id]
}

// holdAll brings every listed record into memory.
func (t *Table[ID, Record]) holdAll() (records []*Record) {
	for _, id := range slices.Collect(t.IDs()) {
		records = append(records, t.hold(id))
	}
	return records
}

// put adds or replaces a record, or with nil deletes it.
func (t *Table[ID, Record]) put(id ID, record *Record) {
	if t.hold(id) != nil {
		t.Len--
	}
	if record != nil {
		t.Len++
	}
	t.Held[id] = record
}

// table is a Table of any type.
type table interface {
	attach(Archive)
	evict() ([]Archived, error)
	digest() ([sha256.Size]byte, error)
}

func (t *Table[ID, Record]) describe(name string, row func(*Record) Row, open func(*Record) bool) table {
	t.name, t.row, t.open = name, row, open
	if t.Held == nil {
		t.Held = map[ID]*Record{}
	}
	return t
}

func (t *Table[ID, Record]) attach(archive Archive) { t.archive = archive }

// evict gives the table a new Held with only the open records, and returns the others.
func (t *Table[ID, Record]) evict() (evicted []Archived, err error) {
	kept := map[ID]*Record{}
	for id, record := range t.Held {
		out := Archived{Table: t.name, Row: t.rowOf(id, record)}
		if record != nil && t.open != nil && t.open(record) {
			kept[id] = record
			continue
		}
		if record != nil {
			if out.Data, err = schemas.Marshal(record); err != nil {
				return nil, err
			}

		}
		evicted = append(evicted, out)
	}
	t.Held = kept
	return evicted, nil
}

// digest hashes the records one by one, whichever of them are in memory, and leaves the table empty.
func (t *Table[ID, Record]) digest() (sum [sha256.Size]byte, err error) {
	add := func(id string, data []byte) {
		one := sha256.Sum256(slices.Concat([]byte(id), data))
		for i := range sum {
			sum[i] ^= one[i] // so that their order does not count
		}
	}
	if t.archive != nil {
		t.archive.Each(t.name, func(id string, data []byte) {
			if _, hidden := t.Held[ID(id)]; !hidden {
				add(id, data)
			}
		})
	}
	for id, record := range t.Held {
		data, err := schemas.Marshal(record)
		if err != nil {
			return sum, err
		}
		if record != nil {
			add(string(id), data)
		}
	}
	t.Held = nil
	return sum, nil
}

func decode[Record any](data []byte) *Record {
	record := new(Record)
	if err := schemas.Unmarshal(data, record); err != nil {
		panic(fmt.Sprintf("the archive holds a %T that this build did not write: %v", record, err))
	}
	return record
}
