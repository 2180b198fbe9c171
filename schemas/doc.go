// Package schemas declares every value that crosses a boundary: IDs, errors,
// events, records, and the input and result of each operation. It does no I/O
// and imports nothing else of this project.
//
// JSON field names here are a public contract: add freely, rename nothing.
// The *.schema.json files beside the source are generated from these types by
// "make generate".
package schemas
