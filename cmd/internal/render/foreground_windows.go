package render

// inForeground is always true, as a console has no background jobs.
func inForeground(int) bool { return true }
