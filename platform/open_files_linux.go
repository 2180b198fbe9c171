package platform

import "coordinate-agents/platform/startup"

// openFilesAtStart is the soft limit before Go raised it, which is the one that children get.
func openFilesAtStart() uint64 { return startup.OpenFiles }
