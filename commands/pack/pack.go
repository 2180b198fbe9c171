// Package pack turns a value into bytes and back, exactly and quickly, for snapshots.
//
// JSON takes several times as long to read, and gob turns a pointer to zero into
// nil. The bytes name no fields, so they fit only the very types that wrote them;
// a digest of those goes first, and any other is refused.
package pack

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"reflect"
	"strings"
)

// ErrUnfit is for bytes that were not made from this type, or were changed since.
var ErrUnfit = errors.New("the bytes do not fit the type")

// Marshal encodes the exported fields of what pointer points to. It panics on a
// kind that no state has: a float, an array, an interface, a channel or a function.
func Marshal(pointer any) []byte {
	v := reflect.ValueOf(pointer).Elem()
	c, layout := compile(v.Type())
	return c.write([]byte(layout), v)
}

// Unmarshal reads into the zero value that pointer points to. Its strings share data's memory.
func Unmarshal(data string, pointer any) error {
	v := reflect.ValueOf(pointer).Elem()
	c, layout := compile(v.Type())
	rest, fits := strings.CutPrefix(data, layout)
	if !fits {
		return ErrUnfit
	}
	r := &reader{rest: rest}
	c.read(r, v)
	if r.failed || r.rest != "" {
		return ErrUnfit
	}
	return nil
}

// reader gives zeros once it has failed.
type reader struct {
	rest   string
	failed bool
}

func (r *reader) number() (n uint64) {
	for i := 0; i < len(r.rest) && i < binary.MaxVarintLen64; i++ {
		n |= uint64(r.rest[i]&0x7f) << (7 * i)
		if r.rest[i] < 0x80 {
			r.rest = r.rest[i+1:]
			return n
		}
	}
	r.rest, r.failed = "", true
	return 0
}

// count reads a number of things that each take at least a byte, and so bounds what is allocated for them.
func (r *reader) count() int {
	if n := r.number(); n <= uint64(len(r.rest)) {
		return int(n)
	}
	r.rest, r.failed = "", true
	return 0
}

func (r *reader) text() (text string) {
	n := r.count()
	text, r.rest = r.rest[:n], r.rest[n:]
	return text
}

// codec writes and reads the values of one type. A zero value is the one byte 0.
type codec struct {
	write func(to []byte, v reflect.Value) []byte
	read  func(r *reader, v reflect.Value)
}

type compiler struct {
	known  map[reflect.Type]*codec
	layout hash.Hash
}

func compile(t reflect.Type) (c *codec, layout string) {
	all := compiler{map[reflect.Type]*codec{}, sha256.New()}
	return all.of(t), string(all.layout.Sum(nil))
}

func (all compiler) of(t reflect.Type) *codec {
	fmt.Fprintln(all.layout, t, t.Kind())
	if c := all.known[t]; c != nil {
		return c
	}
	c := new(codec)
	all.known[t] = c // A type may hold itself.
	switch t.Kind() {
	case reflect.Pointer:
		*c = pointers(all.of(t.Elem()))
	case reflect.Slice:
		*c = lists(all.of(t.Elem()))
	case reflect.Map:
		*c = tables(all.of(t.Key()), all.of(t.Elem()))
	case reflect.Struct:
		*c = all.records(t)
	default:
		*c = scalars(t)
	}
	return c
}

func scalars(t reflect.Type) codec {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return codec{
			func(to []byte, v reflect.Value) []byte {
				return append(binary.AppendUvarint(to, uint64(v.Len())), v.String()...)
			},
			func(r *reader, v reflect.Value) { v.SetString(r.text()) },
		}
	case t.Kind() == reflect.Bool:
		return codec{
			func(to []byte, v reflect.Value) []byte { return appendFlag(to, v.Bool()) },
			func(r *reader, v reflect.Value) { v.SetBool(r.number() != 0) },
		}
	case zero.CanInt():
		return codec{
			func(to []byte, v reflect.Value) []byte { return binary.AppendUvarint(to, uint64(v.Int())) },
			func(r *reader, v reflect.Value) { v.SetInt(int64(r.number())) },
		}
	case zero.CanUint():
		return codec{
			func(to []byte, v reflect.Value) []byte { return binary.AppendUvarint(to, v.Uint()) },
			func(r *reader, v reflect.Value) { v.SetUint(r.number()) },
		}
	default:
		panic("pack: cannot encode " + t.String())
	}
}

func appendFlag(to []byte, set bool) []byte {
	if set {
		return append(to, 1)
	}
	return append(to, 0)
}

// unlessNil writes a flag before a pointer, slice or map, and nothing more for one that is nil.
func unlessNil(c codec) codec {
	return codec{
		func(to []byte, v reflect.Value) []byte {
			to = appendFlag(to, !v.IsNil())
			if v.IsNil() {
				return to
			}
			return c.write(to, v)
		},
		func(r *reader, v reflect.Value) {
			if r.number() != 0 {
				c.read(r, v)
			}
		},
	}
}

func pointers(elem *codec) codec {
	return unlessNil(codec{
		func(to []byte, v reflect.Value) []byte { return elem.write(to, v.Elem()) },
		func(r *reader, v reflect.Value) {
			v.Set(reflect.New(v.Type().Elem()))
			elem.read(r, v.Elem())
		},
	})
}

func lists(elem *codec) codec {
	return unlessNil(codec{
		func(to []byte, v reflect.Value) []byte {
			to = binary.AppendUvarint(to, uint64(v.Len()))
			for i := range v.Len() {
				to = elem.write(to, v.Index(i))
			}
			return to
		},
		func(r *reader, v reflect.Value) {
			n := r.count()
			v.Set(reflect.MakeSlice(v.Type(), n, n))
			for i := range n {
				elem.read(r, v.Index(i))
			}
		},
	})
}

func tables(key, elem *codec) codec {
	return unlessNil(codec{
		func(to []byte, v reflect.Value) []byte {
			to = binary.AppendUvarint(to, uint64(v.Len()))
			for k, e := range v.Seq2() {
				to = elem.write(key.write(to, k), e)
			}
			return to
		},
		func(r *reader, v reflect.Value) {
			n := r.count()
			v.Set(reflect.MakeMapWithSize(v.Type(), n))
			k, e := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			for range n {
				k.SetZero()
				e.SetZero()
				key.read(r, k)
				elem.read(r, e)
				v.SetMapIndex(k, e)
			}
		},
	})
}

func (all compiler) records(t reflect.Type) codec {
	type member struct {
		index int
		*codec
	}
	var members []member
	for field := range t.Fields() {
		if field.IsExported() {
			fmt.Fprintln(all.layout, field.Name)
			members = append(members, member{field.Index[0], all.of(field.Type)})
		}
	}
	return codec{
		func(to []byte, v reflect.Value) []byte {
			to = appendFlag(to, !v.IsZero())
			if v.IsZero() {
				return to
			}
			for _, m := range members {
				to = m.write(to, v.Field(m.index))
			}
			return to
		},
		func(r *reader, v reflect.Value) {
			if r.number() == 0 {
				return
			}
			for _, m := range members {
				// Most fields are zero, and are so already.
				if r.rest != "" && r.rest[0] == 0 {
					r.rest = r.rest[1:]
				} else {
					m.read(r, v.Field(m.index))
				}
			}
		},
	}
}
