package cli

import (
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/lists"
)

// completeCommand is what the shells' scripts run on a Tab:
//
//	coordinate-agents __complete =CURRENT WORD...
//
// CURRENT is the word under the cursor, and the WORDs are those before it. The =
// keeps an empty word from being dropped. The answer is a line for each candidate,
// with a tab before its description, or else the one line completeFiles.
const (
	completeCommand = "__complete"
	completeFiles   = ":files"
	// completeTimeout is how long a Tab may hold up a shell.
	completeTimeout     = 2 * time.Second
	descriptionCharsMax = 80
)

//go:embed completions
var completionScripts embed.FS

func shells() []string { return []string{"bash", "fish", "powershell", "zsh"} }

type completionInput struct {
	Shell string `json:"shell" cli:"arg" help:"bash, zsh, fish or powershell."`
}

func printCompletion(_ context.Context, in *invocation) int {
	shell := in.input.(*completionInput).Shell
	if !slices.Contains(shells(), shell) {
		in.exit(schemas.Errorf(schemas.CodeInvalidArgument, "there is no completion for %s%s", document.Quote(shell), document.DidYouMean(shell, shells())).
			WithHint("the shells are: %s", strings.Join(shells(), ", ")))
		return exitUsage
	}
	script, err := completionScripts.ReadFile("completions/coordinate-agents." + wording.Either(shell == "powershell", "ps1", shell))
	if err != nil || !in.JSON {
		fmt.Fprintf(in.Stdout, "%s", script)
		return in.exit(err)
	}
	return in.print(client.Answered(in.command.name, "", map[string]string{"script": string(script)}), nil)
}

// candidate is a word that could stand under the cursor.
type candidate struct{ word, description string }

// completeMain answers a Tab. Whatever goes wrong, it offers nothing and says nothing.
func completeMain(world World) int {
	if len(world.Args) < 2 {
		return exitOK
	}
	ctx, cancel := context.WithTimeout(context.Background(), completeTimeout)
	defer cancel()
	line := &partialLine{ctx: ctx, env: world.Env, current: strings.TrimPrefix(world.Args[1], "="), given: map[string]string{}}
	offered := line.candidates(world.Args[2:])
	if line.wantsFile {
		fmt.Fprintln(world.Stdout, completeFiles)
	}
	seen := map[string]bool{}
	for _, c := range offered {
		if !seen[c.word] && plainWord(c.word) && len(c.word) >= len(line.current) && strings.EqualFold(c.word[:len(line.current)], line.current) {
			seen[c.word] = true
			fmt.Fprintf(world.Stdout, "%s%s\t%s\n", line.joinedTo, c.word, oneLine(c.description))
		}
	}
	return exitOK
}

// plainWord reports whether every shell takes word as it stands.
func plainWord(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	})
}

// oneLine keeps a title, which anyone may have written, from acting on the terminal.
func oneLine(text string) string {
	text = strings.Map(func(r rune) rune { return wording.Either(unicode.IsPrint(r), r, ' ') }, text)
	return strings.TrimSpace(fmt.Sprintf("%.*s", descriptionCharsMax, text))
}

// partialLine is a command line as far as it has been typed.
type partialLine struct {
	ctx     context.Context
	env     []string
	command *command
	// given has the values so far, by flag.
	given map[string]string
	// current is the start of the word to complete, and joinedTo any "--flag=" before it.
	current, joinedTo string
	wantsFile         bool
}

func (l *partialLine) candidates(before []string) []candidate {
	if len(before) > 0 && before[len(before)-1] == "--root" {
		l.wantsFile = true
		return nil
	}
	args := commandFirst(before)
	if len(args) > 0 && args[0] == "help" {
		args = args[1:]
	}
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		if strings.HasPrefix(l.current, "-") {
			return plain("--help", "--version", "--json", "--root")
		}
		return append(nextWords(""), candidate{"help", "List the commands."})
	}
	if verbs := nextWords(args[0]); verbs != nil && (len(args) == 1 || strings.HasPrefix(args[1], "-")) && !strings.HasPrefix(l.current, "-") {
		return verbs
	}
	c, rest, _, _ := findCommand(args)
	l.command = c
	if c == nil {
		return nil
	}
	return l.arguments(rest)
}

// nextWords gives the commands of a group, or with none, the first words of all.
func nextWords(group string) (words []candidate) {
	for _, c := range shown(allCommands()) {
		switch first, verb, _ := strings.Cut(c.words(), " "); {
		case group == "" && verb == "":
			words = append(words, candidate{first, c.summary})
		case group == "":
			words = append(words, candidate{word: first})
		case group == first && verb != "":
			words = append(words, candidate{verb, c.summary})
		}
	}
	return words
}

// arguments completes what follows the command's own words.
func (l *partialLine) arguments(rest []string) []candidate {
	s := syntaxOf(l.command)
	flagsEnded, valueOf := slices.Contains(rest, "--"), ""
	if name, value, joined := strings.Cut(l.current, "="); joined && !flagsEnded && s.takesValue(name) {
		valueOf, l.joinedTo, l.current = name[2:], name+"=", value
	} else if last := len(rest) - 1; last >= 0 && !flagsEnded && s.takesValue(rest[last]) {
		valueOf, rest = rest[last][2:], rest[:last]
	}
	given, words, _ := s.split(rest)
	for _, arg := range given {
		name, value, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		l.given[name] = value
	}
	next := l.place(s.parameters, words)
	switch {
	case valueOf != "":
		if i := slices.IndexFunc(s.parameters, func(p parameter) bool { return p.name == valueOf }); i >= 0 {
			return l.values(s.parameters[i])
		}
		l.wantsFile = valueOf == "root" || strings.HasSuffix(valueOf, "-file")
		return nil
	case flagsEnded:
		l.wantsFile = true
		return nil
	case next != nil && !strings.HasPrefix(l.current, "-"):
		return l.values(*next)
	default:
		return flagCandidates(s.shown())
	}
}

// place gives each positional word to its parameter, and returns the one that takes the next word.
func (l *partialLine) place(parameters []parameter, words []string) *parameter {
	for _, p := range parameters {
		if _, asFlag := l.given[p.name]; !p.positional || asFlag {
			continue
		}
		if len(words) == 0 || p.words {
			return &p
		}
		if !p.idOnly || strings.HasPrefix(words[0], "task-") {
			l.given[p.name], words = words[0], words[1:]
		}
	}
	return nil
}

func flagCandidates(all flags) (offered []candidate) {
	for _, f := range all {
		offered = append(offered, candidate{"--" + f.name, f.help})
		if f.negatable {
			offered = append(offered, candidate{"--no-" + f.name, "The opposite of --" + f.name + "."})
		}
	}
	return append(offered, candidate{"--help", "Show the flags, with examples."})
}

// root is the folder that --root names, which the shell has not yet expanded.
func (l *partialLine) root() string {
	return platform.ExpandHome(l.given["root"], adapters.Getenv(l.env, "HOME"))
}

func plain[Word ~string](words ...Word) []candidate {
	return lists.Map(words, func(word Word) candidate { return candidate{word: string(word)} })
}
