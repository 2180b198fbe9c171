// Package platform holds what Unix and Windows do differently with files and
// child processes. Terminals and process trees are in sessions.
package platform
