package render

// CanAsk reports whether a question would be seen: standard error is a terminal, and no other job has it.
func (p *Printer) CanAsk() bool { return p.err.terminal && p.err.foreground() }

// Answer is a word that can be typed at a question, and what it does.
type Answer struct{ Word, Effect string }

// Ask prints the possible answers and a question on standard error, and leaves the cursor behind it.
// The first letter of an answer is set off, as it is enough.
func (p *Printer) Ask(question string, answers ...Answer) {
	p.print(p.err, func(pg *page) {
		pg.line()
		t := &table{margin: indent, headless: true, columns: []column{{}, {}}}
		for _, a := range answers {
			t.add(span{"[" + a.Word[:1] + "]" + a.Word[1:], accent}, plain(a.Effect))
		}
		pg.table(t)
		pg.out.WriteString(pg.paint(safe(question, ""), strong) + " ")
	})
}
