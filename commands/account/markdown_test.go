package account

import "testing"

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"a high-level (plain) sentence, isn't it?": "a high-level (plain) sentence, isn't it?",
		"ask @octocat, (@org/team)":                "ask `@octocat`, (`@org/team`)",
		"Fixes #1. Closes a/b#2 and GH-3":          "Fixes `#1`. Closes `a/b#2` and `GH-3`",
		"see https://example.com, WWW.example.com": "see `https://example.com`, `WWW.example.com`",
		"![x](y) [a]: b":                           "`![x](y`) `[a]`: b",
		"<img src=x> </details> &#64;x":            "`<img` `src=x>` `</details>` `&#64;x`",
		"run `go test ./...`.":                     "run `go test ./...`.",
		"a ` @x":                                   "a `` ` `` `@x`",
		"`a`@x`b`":                                 "`` `a`@x`b` ``",
		"\\`@x`":                                   "`` \\`@x` ``",
		"one\n\n# two":                             "one `#` two",
	} {
		if got := inline(text); got != want {
			t.Errorf("%q became %q, not %q", text, got, want)
		}
	}
}

func TestTextCannotLeaveItsBlock(t *testing.T) {
	for got, want := range map[string]string{
		quoted("a\n===\n\n- b\n-\n```\n## c"): "> a\n> `===`\n>\n> - b\n> `-`\n> ```` ``` ````\n> `##` c",
		fenced("a\n````\n# b"):                "`````text\na\n````\n# b\n`````",
		tableRow([]string{inline(`a|b\|c`)}):  "| `a\\|b\\ \\|c` |",
	} {
		if got != want {
			t.Errorf("got %q, not %q", got, want)
		}
	}
}
