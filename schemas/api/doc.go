// Package api declares what the doors take and give: the input and the result
// of each operation, and the public records in those results. None of it is
// stored, so a new flag or result field cannot change the journal's format.
//
// JSON field names here are a public contract: add freely, rename nothing.
//
// Every door reads these tags of an input:
//
//	json   the argument's name; in kebab-case, the flag's. Without omitzero it is required.
//	help   what it means.
//	flag   the flag's name where that differs, then any aliases, separated by commas.
//	cli    "arg" if it can also be given by position, in field order; "words" if it
//	       takes all the remaining positions; "text" if --FLAG-file can supply it;
//	       "id" if it takes the first position only where that starts with task-;
//	       "json" if the flag's value is JSON.
package api
