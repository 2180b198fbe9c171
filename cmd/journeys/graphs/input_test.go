//go:build unix

package graphs_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unicode/utf16"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const graphYAML = `# The search feature
schemaVersion: 1
parentTask: {id: task-graph, title: Süche, planner: fake, reviewer: fake}
subtasks:
  - id: index
    implementer: fake
    spec: >-
      Build
      it.
  - id: query
    implementer: fake
    spec: Query it.
    dependsOn: [index]
maxConcurrency: 2
`

const mapYAML = `schemaVersion: 1
parentTaskId: task-graph
subtasks:
  - {id: query, writeIntent: []}
  - id: index
    writeIntent:
      - index/**
`

func asUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func savedForms(json, yaml string) map[string]string {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	return map[string]string{
		"BOM":             "\ufeff" + json,
		"CRLF":            crlf(json + "\n"),
		"UTF-16LE":        asUTF16(binary.LittleEndian, crlf(json)),
		"UTF-16BE":        asUTF16(binary.BigEndian, json),
		"comments":        "// first\n" + strings.Replace(json, "\n", " /* second */ // third\n", 1),
		"trailing commas": strings.ReplaceAll(json, "}", ",}"),
		"fence":           "```json\n" + json + "\n```\n",
		"$schema":         `{"$schema": "./schema.json",` + json[1:],
		"YAML":            yaml,
		"fenced YAML":     "\ufeff" + crlf("```yaml\n---\n"+yaml+"```\n"),
	}
}

func TestFilesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	p := begin(t)
	validate := func(graph, intents string) apptest.Result {
		return p.Run("graph", "validate", "--json", "--input", p.Write(p.Scratch+"/graph", graph), "--intent-map", p.Write(p.Scratch+"/map", intents))
	}
	want, maps := validate(graphText, mapText), savedForms(mapText, mapYAML)
	p.is("exit code", want.Code, 0)
	for form, graph := range savedForms(graphText, graphYAML) {
		p.is(form, validate(graph, maps[form]), want)
	}
}

func TestCreateFromStandardInputInASubfolder(t *testing.T) {
	p := begin(t)
	p.Write("docs/map.yaml", mapYAML)
	cmd := p.In("docs").Command("coordinate-agents", "graph", "create", "--input", "-", "--intent-map", "map.yaml", "--json")
	cmd.Stdin = strings.NewReader(asUTF16(binary.LittleEndian, graphYAML))
	p.is("exit code", p.Launch(cmd).Wait().Code, 0)
	status := p.status()
	p.is("the graph", []any{status.Graph.ParentTask.Title, status.Graph.Subtasks[0].Spec, status.IntentCoverage.ScopePolicy}, "[Süche Build it. warn]")
}

func TestUnreadableInputIsTheCallersFault(t *testing.T) {
	p := begin(t)
	p.mentions("the refusal", p.fails(schemas.CodeInvalidArgument, "graph", "create", "--input", "missing.json").Message, "missing.json")
	p.fails(schemas.CodeInvalidArgument, "graph", "create", "--input", p.Scratch)
	p.fails(schemas.CodeInvalidArgument, "graph", "create", "--input", "-", "--intent-map", "-")
	p.fails(schemas.CodeInvalidArgument, "graph", "create")
	for _, text := range []string{"", "null", "[]", graphText[:100], graphText + graphText, "\x00\x01\xff"} {
		p.fails(schemas.CodeTaskGraphInvalid, "graph", "create", "--input", p.Write(p.Scratch+"/graph", text))
	}
}

const measureVerb = "measure-peak-memory"

// measure runs a program and writes its peak memory, in bytes, to a file. It is
// a process of its own since a child's peak starts at that of its parent.
func measure(file string, argv []string) int {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	_ = cmd.Run()
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak <<= 10
	}
	if os.WriteFile(file, fmt.Append(nil, peak), 0o600) != nil {
		return 125
	}
	return cmd.ProcessState.ExitCode()
}

// peakBytesMax is 100 MB, and as much again for the race detector's own memory.
func peakBytesMax() int {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 200e6
	}
	return 100e6
}

// refusedCheaply requires a refusal that names the limit, within peakBytesMax.
func (p project) refusedCheaply(limit string, stdin io.Reader, args ...string) {
	p.T.Helper()
	file := filepath.Join(p.Scratch, "peak")
	cmd := p.Command("coordinate-agents", append([]string{measureVerb, file, filepath.Join(p.Bin, "coordinate-agents"), "--json"}, args...)...)
	cmd.Stdin = stdin
	envelope, _ := apptest.Decode[api.None](p.Repo, p.Launch(cmd).Wait())
	p.mentions("the refusal", envelope.Error, limit)
	if peak, err := strconv.Atoi(p.Read(file)); err != nil || peak > peakBytesMax() {
		p.T.Errorf("%s: peak memory of %d bytes (%v)", args, peak, err)
	}
}

type spaces struct{}

func (spaces) Read(data []byte) (int, error) {
	for i := range data {
		data[i] = ' '
	}
	return len(data), nil
}

func TestAGigabyteIsRefusedUnread(t *testing.T) {
	p := begin(t)
	const size, readMax = 1 << 30, 16 << 20
	path := p.Write(p.Scratch+"/huge.json", graphText)
	p.Must(os.Truncate(path, size))
	p.refusedCheaply("4 MiB", nil, "graph", "validate", "--input", path)
	p.refusedCheaply("4 MiB", nil, "run", "--input", p.input("", writes("a")), "--intent-map", path)

	file, err := os.Open(path)
	p.Must(err)
	defer file.Close()
	p.refusedCheaply("4 MiB", file, "graph", "create", "--input", "-")
	if offset, err := file.Seek(0, io.SeekCurrent); err != nil || offset > readMax {
		t.Errorf("%d bytes of the file were read (%v)", offset, err)
	}

	pipe := &io.LimitedReader{R: spaces{}, N: size}
	p.refusedCheaply("4 MiB", pipe, "graph", "create", "--input", "-")
	if size-pipe.N > readMax {
		t.Errorf("%d bytes of the pipe were read", size-pipe.N)
	}
}

func TestDeepNestingIsRefusedCheaply(t *testing.T) {
	p := begin(t)
	for _, deep := range []struct{ text, limit string }{
		{strings.Repeat("[", 3<<20), "32"},
		{strings.Repeat(`{"a":`, 600_000), "32"},
		{"subtasks: " + strings.Repeat("[", 100_000), "32"},
		{"subtasks:\n" + strings.Repeat("- ", 100_000), "32"},
		{"subtasks: " + strings.Repeat("[", 3<<20), "limit"},
	} {
		p.refusedCheaply(deep.limit, nil, "graph", "validate", "--input", p.Write(p.Scratch+"/deep", deep.text))
	}
}
