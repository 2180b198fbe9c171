package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"
)

const rowFormat = "%-18s %10s %10s  %-19s %6s  %-7s %s\n"

// measure is one row of the report.
type measure struct {
	name     string
	baseline string
	aim      aim
	take     taker
}

// taker takes a measure in a new sandbox.
type taker func(*sandbox) result

// result holds two figures in one unit.
type result struct {
	ours, baseline float64
	// format prints a figure with its unit.
	format string
	// warning, if set, says why the ratio should not be trusted.
	warning string
	// note, if set, is a further figure.
	note string
}

func (r result) ratio() float64 { return r.ours / r.baseline }

// aim bounds our figure, or its ratio to the baseline. The zero aim is none.
type aim struct {
	text  string
	holds func(result) bool
}

func atMost(bound float64) aim {
	return aim{fmt.Sprint("≤ ", bound), func(r result) bool { return r.ratio() <= bound }}
}

// upTo is the aim of a figure in its own unit.
func upTo(bound float64, unit string) aim {
	return aim{fmt.Sprint("≤ ", bound, unit), func(r result) bool { return r.ours <= bound }}
}

func (m measure) print(out io.Writer, r result) {
	wanted, met := "-", "-"
	if m.aim.holds != nil {
		wanted, met = m.aim.text, "no"
		if m.aim.holds(r) {
			met = "yes"
		}
	}
	fmt.Fprintf(out, rowFormat, m.name, fmt.Sprintf(r.format, r.ours), fmt.Sprintf(r.format, r.baseline),
		m.baseline, fmt.Sprintf("%.2f", r.ratio()), wanted, met)
	if r.note != "" {
		fmt.Fprintf(out, "  %s\n", r.note)
	}
	if r.warning != "" {
		fmt.Fprintf(out, "  warning: %s\n", r.warning)
	}
}

// trial does the work once. It returns the time of just the part that counts,
// so it may prepare before that and check after it.
type trial func() time.Duration

// medians are the middle times of the two sides.
type medians struct{ ours, baseline time.Duration }

// interleave takes turns, ours first, so that other load weighs on both alike.
func interleave(ctx context.Context, rounds int, ours, baseline trial) medians {
	var times [2][]time.Duration
	for range rounds {
		for side, try := range []trial{ours, baseline} {
			check(ctx.Err())
			times[side] = append(times[side], try())
		}
	}
	return medians{median(times[0]), median(times[1])}
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (m medians) milliseconds() result {
	return result{ours: m.ours.Seconds() * 1000, baseline: m.baseline.Seconds() * 1000, format: "%.1f ms"}
}

// perSecond gives the rates of trials that each did count things.
func (m medians) perSecond(count int) result {
	return result{ours: float64(count) / m.ours.Seconds(), baseline: float64(count) / m.baseline.Seconds(), format: "%.0f/s"}
}
