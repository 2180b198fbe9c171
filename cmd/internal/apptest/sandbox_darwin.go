package apptest

// refuseLandlock has nothing to do on a system that lacks Landlock.
func refuseLandlock() {}
