// Package startup reads the limit on open files as this process was started with it.
//
// Package syscall raises that limit when it is initialized, and gives the first value
// back only to children. This package is initialized before it, because it imports
// nothing and its path sorts first. It must stay so.
package startup
