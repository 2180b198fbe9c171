package account

import (
	"testing"

	"coordinate-agents/schemas"
)

func TestWindowsPathsStayOnTheMachine(t *testing.T) {
	s := newScrubber([]schemas.Event{{Data: schemas.TaskCreated{Checkout: `C:\Users\A B\shop`}}}, func(text string) string { return text })
	got := s.scrub(`C:\Users\A B\shop\a.go C:/Users/A B/shop/b.go D:\Users\me D:/Users/me/c.go https://example.com/a/b`)
	if want := `.\a.go ./b.go … …/c.go https://example.com/a/b`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
