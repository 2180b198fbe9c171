package schemas

import (
	"fmt"
	"time"
)

// TimeLimit bounds one round of work, as in "90s" or "1h30m". The empty one
// leaves it to the project's setting.
type TimeLimit string

// NoTimeLimit sets the project's limit aside.
const NoTimeLimit TimeLimit = "none"

const timeLimitMax = 30 * 24 * time.Hour

// Std is zero where there is no limit.
func (l TimeLimit) Std() time.Duration {
	limit, _ := time.ParseDuration(string(l))
	return limit
}

// From is when the limit runs out if it starts at start, and empty where there is no limit.
func (l TimeLimit) From(start Time) Time {
	if l.Std() == 0 {
		return ""
	}
	return TimeOf(start.Std().Add(l.Std()))
}

// Fault says what is wrong with l, or is empty.
func (l TimeLimit) Fault() string {
	if l == "" || l == NoTimeLimit || l.Std() > 0 && l.Std() <= timeLimitMax {
		return ""
	}
	return fmt.Sprintf("a time limit is a time with its unit, such as 90s, 45m or 2h, of up to 720h, or %s; not %.40q", NoTimeLimit, string(l))
}
