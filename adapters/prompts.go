package adapters

const (
	// An order starts a clause. Within one, or behind a quotation mark, it is prose.
	clauseStart = `(^[^\pL"'“‘` + "`" + `]*|[.:!?;,)\]–—-] +|[(\[]|\b(and|or|then) )(please |now |just )?`
	goOn        = `(continue|confirm|proceed|accept|agree|approve|allow|apply|delete|remove|overwrite|destroy|go on|go ahead)\b`
	keyName     = `(the )?\W?(enter|return|ret|any (other )?key|a key|space( ?bar)?|y|[↵⏎])\W?( key)?`
)

// The ways in which scripts and their tools stop for a person, other than menus and
// yes-or-no questions. Each matches a row in lower case.
var (
	keyOrder = newPattern(clauseStart + `(press|hit|tap|strike|push) ` + keyName + `( (to|when|once|if|or|for|and)\b|\W*$)` +
		`|` + clauseStart + `\W?(enter|return|any key)\W? to ` + goOn + `|按.{0,4}(回车|任意键|enter)`)
	wordOrder = newPattern(clauseStart + `(type|enter|write|answer|reply)( in| with)? (\W?(yes|y)\W?( (to|if|or)\b|\W*$)|.{1,60} to ` + goOn + `)` +
		`|` + clauseStart + `to ` + goOn + `.{0,40}\b(type|enter)\b`)
	composingRow   = newPattern(`\b(to|for) (send|submit|(a )?new ?line)\b|\b(type|enter|describe|paste|write) (in )?(your|a|an|the next) (task|prompt|message|instruction|request|command|question|goal)`)
	pagerRow       = newPattern(`^\W*-- ?more ?(\(\d+%\) ?)?--|(^|\s)\(end\)( - next: .*)?$|^lines \d+-\d+(/\d+)?( \d+%)?$|\(press h for help or q to quit\)$`)
	presetRow      = newPattern(`\pL.* (\[[^\[\]]*\]|\(defaults?\b[^()]*\)) ?[:?]$|\pL[:?] (\[[^\[\]#=%]+\]|\([^()%]+\))$|\[default\b[^\[\]]*\]\W*$|^\? \pL.* .*[:?›»)]$`)
	closedQuestion = newPattern(`(^\W*|[.:!,] )(delete|remove|replace|discard|drop|erase|reset|install|update|upgrade|deploy|publish|push|merge|commit|save|create|retry|keep|use` +
		`|shall|should|may|can i|do you|is|are|does|really|sure|ok|okay|ready to)\b[^.]*\?$|(是否|确认|确定|继续).*[?？:：]$`)
	fieldRow     = newPattern(`^\W*(\w+ )?(user ?name|login|e-?mail|token|pin|otp|passcode|choice|selection|confirm|confirmation) ?:$|^#\?$`)
	openQuestion = newPattern(`\b(anything|something) else\b|\b(what|how)\b|\bi help\b|^in \[\d+\]:$`)
)

// ordersKeys reports whether r tells a person what to press or type for the program
// to go on. An order to type a task, or one in an input box, is no such stop.
func ordersKeys(r row) bool {
	return (keyOrder.matches(r.lower) || wordOrder.matches(r.lower)) && !composingRow.matches(r.lower) && !isPrompt(r)
}

// stopsAt reports whether the cursor rests behind a pager's prompt, a default that
// Enter would take, a question that takes yes or no, or the name of a field.
func stopsAt(view View, r row) bool {
	switch {
	case r.y != view.CursorRow || isPrompt(r):
		return false
	case pagerRow.matches(r.lower), r.text == ":" && r.y > 0 && r.y == len(view.Lines)-1:
		return true
	case view.CursorHidden || openQuestion.matches(r.lower) || composingRow.matches(r.lower):
		return false
	default:
		return presetRow.matches(r.lower) || closedQuestion.matches(r.lower) || fieldRow.matches(r.lower)
	}
}
