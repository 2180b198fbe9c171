//go:build !linux

package platform

import "net"

// FromConfined is false here, where a sandbox guards sockets itself or there is none.
func FromConfined(net.Conn) bool { return false }
