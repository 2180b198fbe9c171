package store

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"os"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	bolt "go.etcd.io/bbolt"

	"coordinate-agents/projections"
)

// The archive keeps every version of a record, so that it can be read as it was at any checkpoint.
// A version is the sequence of the checkpoint that wrote it. Numbers are eight bytes, high first.
//
//	bucket        key                        value
//	checkpoints   version                    the state without its finished records
//	TABLE         ID's length, ID, version   rank, JSON (none for a deleted record)
//	TABLE rows    rank, ID, 0, version       the version that replaced it, Worktrees, Status, 0, Words
const checkpoints = "checkpoints"

const (
	// cachedRecords is how many decoded records stay in memory: a few pages of each list.
	cachedRecords = 256
	// rowsAtOnce bounds one transaction, since the file cannot grow while one is open.
	rowsAtOnce  = 512
	notReplaced = math.MaxUint64
)

// archive is the snapshot's file. Until it is opened it reads as empty.
type archive struct {
	mu    sync.RWMutex
	db    *bolt.DB
	cache *lru.Cache[string, any]
	// temporary is the file's name, if open was given none.
	temporary string
}

// open does nothing the second time.
func (a *archive) open(path string) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.db != nil {
		return nil
	}
	if path == "" {
		file, err := os.CreateTemp("", "coordinate-agents-snapshot-")
		if err != nil {
			return err
		}
		_ = file.Close() // It is empty.
		path, a.temporary = file.Name(), file.Name()
		defer os.Remove(path) // Unix keeps the file for as long as it is open.
	}
	if a.cache, err = lru.New[string, any](cachedRecords); err != nil {
		return err
	}
	a.db, err = bolt.Open(path, 0o600, &bolt.Options{NoSync: true, NoGrowSync: true, FreelistType: bolt.FreelistMapType})
	if err == nil {
		a.db.AllocSize = 1 << 20
	}
	return err
}

func (a *archive) close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	db := a.db
	if db == nil {
		return nil
	}
	a.db = nil
	return db.Close()
}

// view calls read with a cursor on a bucket, if there is one. What the cursor gives is valid only until read returns.
func (a *archive) view(bucket string, read func(*bolt.Cursor)) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	if a.db == nil {
		return
	}
	_ = a.db.View(func(tx *bolt.Tx) error { // It fails only once it is closed.
		if b := tx.Bucket([]byte(bucket)); b != nil {
			read(b.Cursor())
		}
		return nil
	})
}

func number(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// versionIn reads the number with which a key ends.
func versionIn(key []byte) uint64 { return binary.BigEndian.Uint64(key[len(key)-8:]) }

func recordPrefix(id string) []byte { return append(number(uint64(len(id))), id...) }

func rowKey(rank uint64, id string, version uint64) []byte {
	return slices.Concat(number(rank), []byte(id), []byte{0}, number(version))
}

// before moves to the last key that is less than key.
func before(c *bolt.Cursor, key []byte) (found, value []byte) {
	if next, _ := c.Seek(key); next == nil {
		return c.Last()
	}
	return c.Prev()
}

// latest finds the newest version of a prefix through the given one. Its value is nil if there is none.
func latest(c *bolt.Cursor, prefix []byte, through uint64) (version uint64, value []byte) {
	key, value := before(c, slices.Concat(prefix, number(through+1)))
	if key == nil || !bytes.HasPrefix(key, prefix) {
		return 0, nil
	}
	return versionIn(key), value
}

func (a *archive) checkpointBefore(sequence uint64) (version uint64, encoded []byte) {
	a.view(checkpoints, func(c *bolt.Cursor) {
		version, encoded = latest(c, nil, sequence)
		encoded = bytes.Clone(encoded)
	})
	return version, encoded
}

// write adds a checkpoint, whole or not at all.
func (a *archive) write(version uint64, encoded []byte, records []projections.Archived) error {
	return a.db.Update(func(tx *bolt.Tx) error {
		for _, record := range records {
			if err := writeRecord(tx, version, record); err != nil {
				return err
			}
		}
		return put(tx, checkpoints, number(version), encoded)
	})
}

func writeRecord(tx *bolt.Tx, version uint64, record projections.Archived) error {
	row, rows, prefix := record.Row, record.Table+" rows", recordPrefix(record.Row.ID)
	if listed := tx.Bucket([]byte(rows)); listed != nil {
		if last, value := latest(tx.Bucket([]byte(record.Table)).Cursor(), prefix, version); len(value) > 8 {
			key := rowKey(binary.BigEndian.Uint64(value), row.ID, last)
			if err := listed.Put(key, slices.Concat(number(version), listed.Get(key)[8:])); err != nil {
				return err
			}
		}
	}
	if err := put(tx, record.Table, append(prefix, number(version)...), append(number(row.Rank), record.Data...)); err != nil || row.Rank == 0 {
		return err
	}
	flags := []byte{0}
	if row.Worktrees {
		flags[0] = 1
	}
	return put(tx, rows, rowKey(row.Rank, row.ID, version), slices.Concat(number(notReplaced), flags, []byte(row.Status+"\x00"+row.Words)))
}

func put(tx *bolt.Tx, bucket string, key, value []byte) error {
	b, err := tx.CreateBucketIfNotExists([]byte(bucket))
	if err != nil {
		return err
	}
	return b.Put(key, value)
}

// at returns the archive as it was at a checkpoint.
func (a *archive) at(version uint64) projections.Archive { return archiveAt{a, version} }

type archiveAt struct {
	*archive
	version uint64
}

// find calls read with a record's version and JSON, if it exists.
func (a archiveAt) find(table, id string, read func(version uint64, data []byte)) {
	a.view(table, func(c *bolt.Cursor) {
		if version, value := latest(c, recordPrefix(id), a.version); len(value) > 8 {
			read(version, value[8:])
		}
	})
}

func (a archiveAt) Read(table, id string) (data []byte) {
	a.find(table, id, func(_ uint64, found []byte) { data = bytes.Clone(found) })
	return data
}

func (a archiveAt) Shared(table, id string, decode func([]byte) any) (record any) {
	a.find(table, id, func(version uint64, data []byte) {
		key := table + string(number(version)) + id
		var cached bool
		record, cached = a.cache.Get(key)
		if !cached {
			record = decode(bytes.Clone(data))
			a.cache.Add(key, record)
		}
	})
	return record
}

func (a archiveAt) Rows(table string) iter.Seq[projections.Row] {
	return func(yield func(projections.Row) bool) {
		// No record that had been archived by then has a later rank.
		for from := number(a.version + 1); from != nil; {
			var rows []projections.Row
			rows, from = a.rowsBefore(table, from)
			for _, row := range rows {
				if !yield(row) {
					return
				}
			}
		}
	}
}

// rowsBefore reads some rows backwards from a key, and returns the key to go on from, or nil.
func (a archiveAt) rowsBefore(table string, from []byte) (rows []projections.Row, next []byte) {
	a.view(table+" rows", func(c *bolt.Cursor) {
		for key, value := before(c, from); key != nil && next == nil; key, value = c.Prev() {
			if versionIn(key) <= a.version && a.version < binary.BigEndian.Uint64(value) {
				row := projections.Row{Rank: binary.BigEndian.Uint64(key), ID: string(key[8 : len(key)-9]), Worktrees: value[8] == 1}
				row.Status, row.Words, _ = strings.Cut(string(value[9:]), "\x00")
				rows = append(rows, row)
			}
			if len(rows) == rowsAtOnce {
				next = bytes.Clone(key)
			}
		}
	})
	return rows, next
}

func (a archiveAt) Each(table string, visit func(id string, data []byte)) {
	a.view(table, func(c *bolt.Cursor) {
		// Backwards, the first version of a record that is not too new is the one that counts.
		var visited []byte
		for key, value := c.Last(); key != nil; key, value = c.Prev() {
			prefix := key[:len(key)-8]
			if versionIn(key) > a.version || bytes.Equal(prefix, visited) {
				continue
			}
			visited = prefix
			if len(value) > 8 {
				visit(string(prefix[8:]), value[8:])
			}
		}
	})
}
