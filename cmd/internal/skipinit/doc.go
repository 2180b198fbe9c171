// Package skipinit halves the time in which this program starts. It is imported
// for that effect alone, and the program behaves the same without it.
//
// mcp-go's server links a JSON Schema validator, which compiles the metaschemas
// of five drafts as it is initialized. Only the mcp command reaches that server,
// so for every other one this package marks the validator as initialized already.
//
// It runs first because Go initializes the packages that are ready in the order
// of their paths, and it imports nothing that the validator does not. The mark is
// a detail of the runtime, so it is set only under the releases of Go on which
// the test has passed: to add one, raise the build constraint and run the test.
package skipinit
