//go:build unix

package faults_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// scenario is one use of the program, repeated with a crash at each of its points.
// A client follows its daemon to the next one, so most commands still succeed.
type scenario struct {
	name   string
	play   func(*apptest.Repo, point)
	points []point
}

// around gives both sides of an effect.
func around(intent, outcome schemas.Payload) []point { return []point{after(intent), before(outcome)} }

// both gives both sides of one append.
func both(event schemas.Payload) []point { return around(event, event) }

func only(subtask schemas.SubtaskID, points []point) (narrowed []point) {
	for _, p := range points {
		narrowed = append(narrowed, p.of(subtask))
	}
	return narrowed
}

func scenarios() []scenario {
	making := around(schemas.WorktreeRequested{}, schemas.WorktreeCreated{})
	removing := around(schemas.WorktreeRemovalRequested{}, schemas.WorktreeRemoved{})
	starting := around(schemas.SessionRequested{}, schemas.SessionStarted{})
	typing := around(schemas.SessionInputQueued{}, schemas.SessionInputSettled{})
	closing := around(schemas.SessionCloseRequested{}, schemas.SessionEnded{})
	committing := append(around(schemas.CommitRequested{}, schemas.ImplementationDone{}), after(schemas.ImplementationDone{}))
	dispatching := around(schemas.WorkDispatched{}, schemas.WorkPrepared{})
	integrating := slices.Concat(around(schemas.IntegrationStarted{}, schemas.IntegrationSucceeded{}), only(schemas.IntegrationID, making))
	continuing := slices.Concat(around(schemas.IntegrationStarted{}, schemas.IntegrationResolved{}), around(schemas.IntegrationResolved{}, schemas.IntegrationSucceeded{}))
	checking := slices.Concat(both(schemas.ChecksStarted{}), both(schemas.CheckFinished{}), both(schemas.ChecksEnded{}))
	settingUp := slices.Concat(both(schemas.WorktreeSetupStarted{}), both(schemas.WorktreeSetupEnded{}))
	duty := slices.Concat(both(schemas.DutyOpened{}), dispatching, starting)
	landing := slices.Concat(both(schemas.ReleaseLandingStarted{}), both(schemas.ReleaseLanded{}))
	return []scenario{
		{"goal", crashGoal(false), slices.Concat(
			only(schemas.PlannerID, duty), only(schemas.BaseID, slices.Concat(both(schemas.ChecksRequested{}), checking)),
			both(schemas.PlanProposed{}), both(schemas.PlanAccepted{}), only("a", slices.Concat(settingUp, checking)), both(schemas.WorkResumed{}),
			both(schemas.IntegrationBuilt{}), only(schemas.IntegrationID, checking), only(schemas.ReviewerID, slices.Concat(duty, both(schemas.DutyDone{}))), only("b", both(schemas.WorkResumed{})))},
		{"goal-watched", crashGoal(true), []point{
			after(schemas.PlanProposed{}), after(schemas.CheckFinished{}).of("a"), after(schemas.IntegrationBuilt{}), after(schemas.TaskGraphReviewed{}), before(schemas.RunEnded{})}},
		{"reject", crashReject, both(schemas.PlanRejected{})},
		{"remind", crashRemind, both(schemas.WorkReminded{})},
		{"overlap", crashOverlap, both(schemas.OverlapNoticed{})},
		{"recheck", crashRecheck, both(schemas.ChecksRequested{})},
		{"resolve", crashResolve, slices.Concat(only(schemas.ResolverID, slices.Concat(both(schemas.DutyOpened{}), dispatching, committing)), []point{before(schemas.IntegrationBuilt{})})},
		{"land", crashLanding(false), slices.Concat(both(schemas.ReleaseApproved{}), landing)},
		{"land-merge", crashLanding(true), slices.Concat(landing, checking)},
		{"land-failing", crashFailingLanding, both(schemas.ReleaseLandingFailed{})},
		{"run-graph", crashRun(schemas.BaseGraph), slices.Concat(both(schemas.TaskGraphCreated{}), around(schemas.RunStarted{}, schemas.RunEnded{}), making, integrating)},
		{"run-dependencies", crashRun(schemas.BaseDependencies), slices.Concat(only("b", slices.Concat(making, starting, committing)), integrating)},
		{"run-unwatched", crashUnwatchedRun, slices.Concat(only("b", slices.Concat(making, starting)), integrating[:2])},
		{"advance", crashAdvance, only("b", slices.Concat(dispatching, starting[:1]))},
		{"conflict", crashConflict, both(schemas.IntegrationFailed{})},
		{"continue-graph", crashContinue(schemas.BaseGraph), continuing},
		{"continue-dependencies", crashContinue(schemas.BaseDependencies), continuing},
		{"task", crashTask(), slices.Concat(dispatching, starting, committing, both(schemas.RequestCompleted{}))},
		{"task-worktree", crashTask("--worktree"), making},
		{"rework", crashRework, slices.Concat(dispatching[:1], typing)},
		{"write", crashWrite, typing},
		{"close", crashClose, closing},
		{"pair", crashPair, slices.Concat(both(schemas.WorkspaceOpened{}), both(schemas.WorkspaceReady{}), both(schemas.WorkspaceClosed{}))},
		{"pair-failing", crashFailingPair, both(schemas.WorkspaceFailed{})},
		{"stop-graph", crashStopGraph, slices.Concat(around(schemas.WorkStopped{}, schemas.SessionEnded{}), removing)},
		{"cleanup", crashCleanup, append(removing, after(schemas.WorktreeRemoved{}))},
		{"bus-work", crashOnBus, slices.Concat(dispatching, making[1:], both(schemas.MessageClaimed{}), committing)},
		{"bus-mail", crashMail, slices.Concat(both(schemas.MessageSent{}), both(schemas.MessageCompleted{}))},
		{"request", crashRequest, slices.Concat(both(schemas.TaskCreated{}), both(schemas.RequestCompleted{}))},
	}
}

func TestCrashAtEveryStep(t *testing.T) { playAll(t, scenarios()) }

func playAll(t *testing.T, scenarios []scenario) {
	t.Parallel()
	for _, s := range scenarios {
		for _, p := range s.points {
			t.Run(s.name+"/"+p.String(), func(t *testing.T) {
				t.Parallel()
				r := apptest.New(t)
				s.play(r, p)
				requireSound(r)
			})
		}
	}
}

func TestEveryIntentHasCrashCases(t *testing.T) {
	t.Parallel()
	var points []point
	for _, s := range scenarios() {
		points = append(points, only("", s.points)...)
	}
	for _, f := range effects() {
		if !slices.Contains(points, after(f.intent)) || !slices.ContainsFunc(points, func(p point) bool { return !p.after && f.endsWith(p.eventType) }) {
			t.Errorf("scenarios needs a crash after %s, and one before its outcome", schemas.TypeOf(f.intent))
		}
	}
	for _, payload := range schemas.Payloads() {
		name := reflect.TypeOf(payload).Name()
		soundsLikeIntent := slices.ContainsFunc([]string{"Requested", "Started", "Queued", "Dispatched"}, func(end string) bool { return strings.HasSuffix(name, end) })
		known := slices.ContainsFunc(effects(), func(f effect) bool {
			return schemas.TypeOf(f.intent) == schemas.TypeOf(payload) || f.endsWith(schemas.TypeOf(payload))
		})
		if soundsLikeIntent && !known {
			t.Errorf("add %s to effects, and crash cases for it to scenarios", name)
		}
	}
}
