package cli

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// binder fills an input from flags, positional words and files.
type binder struct {
	World
	help      string
	stdinRead bool
}

func (b *binder) bind(input reflect.Value, parameters []parameter, words []string) error {
	for _, p := range parameters {
		target := input.FieldByIndex(p.field.Index)
		if p.truth != nil {
			allocated(target).SetBool(*p.truth)
			continue
		}
		values, file := p.values, p.fromFile.last()
		switch list := indirect(p.field.Type).Kind() == reflect.Slice && !p.isJSON; {
		case p.words && list:
			values, words = append(values, words...), nil
		case len(values) > 1 && !list, values != nil && file != "":
			return usage(b.help, "--%s is given more than once", p.name)
		case file != "":
			text, err := b.readText(file, "--"+p.name+"-file")
			if err != nil {
				return err
			}
			values = []string{text}
		case values != nil || !p.positional || len(words) == 0, p.idOnly && !strings.HasPrefix(words[0], "task-"):
		case p.words:
			values, words = []string{strings.Join(words, " ")}, nil
		default:
			values, words = words[:1], words[1:]
		}
		switch {
		case values != nil:
			if err := b.set(allocated(target), p, values); err != nil {
				return err
			}
		case !p.required:
		case p.positional:
			return usage(b.help, "%s is needed, after the command or as --%s", strings.ToUpper(p.name), p.name)
		case len(words) > 0:
			return usage(b.help, "--%s is needed; did you mean --%[1]s %s?", p.name, document.Quote(words[0]))
		default:
			return usage(b.help, "--%s is needed", p.name)
		}
	}
	if len(words) > 0 {
		return usage(b.help, "unexpected argument %s", document.Quote(words[0]))
	}
	return nil
}

// allocated returns what target holds, making it first if target is a pointer.
func allocated(target reflect.Value) reflect.Value {
	if target.Kind() != reflect.Pointer {
		return target
	}
	target.Set(reflect.New(target.Type().Elem()))
	return target.Elem()
}

func (b *binder) set(target reflect.Value, p parameter, values []string) error {
	value := values[0]
	switch known := target.Addr().Interface().(type) {
	case *schemas.Document:
		var err error
		known.Name = wording.Either(value == "-", "standard input", value)
		known.Bytes, err = b.read(value, "--"+p.name, schemas.DocumentBytesMax)
		return err
	case *api.IDOrPath:
		absolute, err := filepath.Abs(value)
		*known = api.IDOrPath(wording.Either(api.IDOrPath(value).IsPath(), absolute, value))
		return err
	case *schemas.Path:
		absolute, err := filepath.Abs(value)
		*known = schemas.Path(absolute)
		if value == "" || value == "-" {
			return usage(b.help, "--%s needs the name of a file", p.name)
		}
		return err
	}
	if !utf8.ValidString(strings.Join(values, " ")) {
		return usage("give it as UTF-8", "--%s is not valid text", p.name)
	}
	switch {
	case target.Kind() == reflect.String && p.placeholder == "ID" && strings.TrimSpace(value) == "":
		// A script's unset variable must not come to mean the latest task, or every subtask.
		return usage("give one, or leave the argument out", "the ID for --%s is empty", p.name)
	case p.isJSON:
		if schemas.Unmarshal([]byte(value), target.Addr().Interface()) != nil {
			return usage(p.help, "--%s is not the JSON that it takes: %s", p.name, document.Quote(value))
		}
	case target.Kind() == reflect.String:
		target.SetString(value)
	case target.Kind() == reflect.Slice:
		setList(target, values, p.words)
	case target.CanFloat():
		n, err := strconv.ParseFloat(value, 64)
		target.SetFloat(n)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return usage(b.help, "--%s takes a number, not %s", p.name, document.Quote(value))
		}
	default:
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || (target.CanUint() && n < 0) {
			return usage(b.help, "--%s takes a whole number, not %s", p.name, document.Quote(value))
		}
		target.Set(reflect.ValueOf(n).Convert(target.Type()))
	}
	return nil
}

// setList takes IDs separated by commas too. A pattern may hold commas of its own,
// and the words of a command may be empty.
func setList(target reflect.Value, values []string, keepEmpty bool) {
	item := target.Type().Elem()
	if item != reflect.TypeFor[string]() {
		values = strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' || r == ' ' })
	}
	target.Set(reflect.MakeSlice(target.Type(), 0, len(values)))
	for _, value := range values {
		if value != "" || keepEmpty {
			target.Set(reflect.Append(target, reflect.ValueOf(value).Convert(item)))
		}
	}
}

func (b *binder) readText(name, flag string) (string, error) {
	// UTF-16 takes two bytes where UTF-8 takes one; the operation checks the text itself.
	data, err := b.read(name, flag, 2*schemas.TextBytesMax+2)
	if schemas.HasCode(err, schemas.CodeInputTooLarge) {
		return "", schemas.TooLarge(flag+" "+name, schemas.TextBytesMax)
	}
	if err != nil {
		return "", err
	}
	text, err := document.Text(data)
	if fault := schemas.AsError(err); fault != nil {
		fault.Message = name + ": " + fault.Message
		return "", fault
	}
	return text, nil
}

// read reads a file or standard input, and stops at the limit.
func (b *binder) read(name, flag string, bytesMax int) ([]byte, error) {
	if name == "-" {
		if b.stdinRead {
			return nil, usage("put one of them in a file", "standard input can serve only one flag")
		}
		b.stdinRead = true
		return document.ReadLimited(b.Stdin, "standard input", bytesMax)
	}
	file, err := os.Open(name)
	var data []byte
	if err == nil {
		defer file.Close()
		data, err = document.ReadLimited(file, name, bytesMax)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, schemas.Errorf(schemas.CodeInvalidArgument, "cannot read %s: %v", document.Quote(name), pathErr.Err).
			WithHint("check the file that %s names", flag)
	}
	return data, err
}
