// Package webtest uses the pages as a person does, in real Chromium. "make test-web"
// runs its tests, which have the build tag "web", and fail where there is no Chromium.
// An error on the console, or a breach of the content policy, fails a test.
package webtest
