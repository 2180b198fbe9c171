package web

import "golang.org/x/sys/windows"

// findBrowser returns what opens an address. No command line is made of it.
func findBrowser([]string) func(url string) {
	return func(url string) {
		if address, err := windows.UTF16PtrFromString(url); err == nil {
			_ = windows.ShellExecute(0, nil, address, nil, nil, windows.SW_SHOWNORMAL)
		}
	}
}
