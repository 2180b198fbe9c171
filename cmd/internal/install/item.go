package install

import (
	"coordinate-agents/schemas/api"
)

// state is how what is there compares with what we wrote, and would write.
type state int

const (
	missing state = iota
	current
	// stale is ours and untouched, but not what this program would write.
	stale
	// adapted is the user's own, and does the job of ours.
	adapted
	edited
	foreign
	// fromNode is the Node program's skill. Nothing tells whether it was edited.
	fromNode
)

// item is a skill or the MCP entry, as it was found.
type item struct {
	api.InstallItem
	state state
	// wanted is false for a skill that should not be there any longer.
	wanted bool
	// prepare checks that the item can be placed or removed, and changes nothing.
	prepare func(place bool) (change, error)
	// note records in the receipt an item that is current.
	note func()
}

// change carries out what was prepared, and returns the backup if it made one.
type change func(backUp bool) (backup string, err error)

func (i item) label() string {
	if i.Kind == kindEntry {
		return "the entry " + i.Name + " in " + i.Path
	}
	return i.Path
}

// reason says why an item is not simply ours, or nothing if it is.
func (i item) reason() string {
	switch i.state {
	case adapted, edited:
		return i.label() + " has changes of yours"
	case foreign:
		return i.label() + " was not installed by this program"
	case fromNode:
		return i.label() + " came from the Node program"
	default:
		return ""
	}
}

// action decides what becomes of an item. conflict is true if that stops an installation.
func (i item) action(verb Verb, force bool) (action api.InstallAction, conflict bool) {
	place := i.wanted && verb != Uninstall
	ours := i.state == current || i.state == stale || (i.state == fromNode && verb != Uninstall)
	switch {
	case i.state == missing && place:
		return api.InstallAdded, false
	case i.state == missing, i.state == current && place:
		return api.InstallUnchanged, false
	case !ours && !force:
		return api.InstallKept, place && i.state != adapted
	case place:
		return api.InstallUpdated, false
	default:
		return api.InstallRemoved, false
	}
}

// survey finds the state of everything that we place in an assistant.
func survey(a assistant, r *receipt, program string) ([]item, error) {
	entry, err := surveyEntry(a, r, program)
	return append(surveySkills(a, r), entry), err
}
