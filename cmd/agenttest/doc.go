// Package agenttest drives real agent CLIs, at pinned versions, against a scripted
// model on loopback. "make test-agents" runs its tests, which have the build tag
// "agents". They need npm, Node and a system on which the CLIs' sandboxes work,
// and fail where one is missing.
//
// To add a CLI, give it a pin (install_test.go), a dialect of the model
// (model_test.go) and a home that points it at the model, as codex_test.go does.
package agenttest
