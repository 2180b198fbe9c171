package acp

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"coordinate-agents/adapters"
)

const (
	choicesMax = 9
	// A dialog's details keep within these, so that it fits a screen and a session's question.
	detailLinesMax = 8
	detailBytesMax = 800
	choiceBytesMax = 80
	answerBytesMax = 16
)

// permission is a request that waits for a person.
type permission struct {
	sdk.RequestPermissionRequest
	// withdrawn closes when the agent no longer wants an answer.
	withdrawn <-chan struct{}
	// outcome has room for the one answer.
	outcome chan sdk.RequestPermissionOutcome
	// typed is what has been typed at its dialog since the last Enter.
	typed string
}

// show prints the dialog. Details that do not fit are printed in full above it.
func (p *permission) show(d *display, call *toolCall) {
	details := call.details()
	shown := clip(strings.Join(details[:min(len(details), detailLinesMax)], "\n"), detailBytesMax)
	if all := strings.Join(details, "\n"); shown != all {
		d.print(indent, all)
		shown += "\n(This is only the start. The session's output has the whole request.)"
	}
	d.line("")
	d.print(string(adapters.ACPDialogMark)+" ", "Permission required: "+call.name())
	d.print(indent+indent, shown)
	for i, option := range p.Options {
		d.print(indent, fmt.Sprintf("%d. %s", i+1, label(option)))
	}
	d.line("Type a number and press Enter. Esc cancels the turn.")
}

// label adds what an option does to the name that the agent gave it.
func label(option sdk.PermissionOption) string {
	name, kind := clip(flat(option.Name), choiceBytesMax), clip(flat(strings.ReplaceAll(string(option.Kind), "_", " ")), choiceBytesMax)
	if kind == "" || strings.EqualFold(name, kind) {
		return name
	}
	return name + " (" + kind + ")"
}

// press takes a key, and returns the option that it chose, if any. Only a typed
// number with nothing else, and then Enter, is a choice.
func (p *permission) press(k key) *sdk.PermissionOption {
	switch k.kind {
	case keyText:
		if len(p.typed) < answerBytesMax {
			p.typed += k.text
		}
	case keyBackspace:
		_, size := utf8.DecodeLastRuneInString(p.typed)
		p.typed = p.typed[:len(p.typed)-size]
	case keyEnter:
		typed := p.typed
		p.typed = ""
		for i := range p.Options {
			if typed == strconv.Itoa(i+1) {
				return &p.Options[i]
			}
		}
	case keyPaste, keyPasteTooLong, keyEraseLine, keyEraseWord:
		p.typed = ""
	}
	return nil
}
