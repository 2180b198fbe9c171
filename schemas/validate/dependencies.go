package validate

import (
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// edge is a dependency on the subtask at position to, written at position item
// of its owner's dependsOn.
type edge struct{ to, item int }

func dependencyPath(subtask, item int) document.Path {
	return subtasksPath.Index(subtask).Field("dependsOn").Index(item)
}

// dependencies checks each dependency by itself, and gives the sound ones.
func (c checker) dependencies(subtasks []schemas.SubtaskSpec, positions map[schemas.SubtaskID]int) [][]edge {
	ids := subtaskIDs(subtasks)
	edges := make([][]edge, len(subtasks))
	for i, subtask := range subtasks {
		name, seen := subtaskName(subtask.ID), map[schemas.SubtaskID]bool{}
		others := slices.Delete(slices.Clone(ids), i, i+1)
		for item, id := range subtask.DependsOn {
			switch to, known := positions[id]; {
			case seen[id]:
				c.Addf(dependencyPath(i, item), "%s repeats the dependency %s", name, quote(id))
			case !known:
				c.Addf(dependencyPath(i, item), "%s depends on the unknown subtask %s%s", name, quote(id), didYouMean(c, id, others))
			case id == subtask.ID:
				c.Addf(dependencyPath(i, item), "%s depends on itself", name)
			default:
				edges[i] = append(edges[i], edge{to, item})
			}
			seen[id] = true
		}
	}
	return edges
}

func subtaskIDs(subtasks []schemas.SubtaskSpec) []schemas.SubtaskID {
	ids := make([]schemas.SubtaskID, len(subtasks))
	for i, subtask := range subtasks {
		ids[i] = subtask.ID
	}
	return ids
}

// cycles reports enough cycles to name every subtask that lies on one. Listing
// all of them could take exponential time.
func (c checker) cycles(subtasks []schemas.SubtaskSpec, edges [][]edge) {
	named := make([]bool, len(subtasks))
	for start := range subtasks {
		if named[start] {
			continue
		}
		cycle := shortestCycle(edges, start)
		if cycle == nil {
			continue
		}
		var words []string
		for _, i := range cycle {
			word := string(subtasks[i].ID)
			if !subtasks[i].ID.Valid() {
				word = quote(word)
			}
			named[i], words = true, append(words, word)
		}
		first := slices.IndexFunc(edges[start], func(e edge) bool { return e.to == cycle[1] })
		c.Addf(dependencyPath(start, edges[start][first].item), "the dependencies form a cycle: %s; remove one of them", strings.Join(words, " -> "))
	}
}

// shortestCycle gives the positions from start round to start, or nil.
func shortestCycle(edges [][]edge, start int) []int {
	cameFrom := slices.Repeat([]int{-1}, len(edges))
	for queue := []int{start}; len(queue) > 0 && cameFrom[start] < 0; queue = queue[1:] {
		for _, e := range edges[queue[0]] {
			if cameFrom[e.to] < 0 {
				cameFrom[e.to], queue = queue[0], append(queue, e.to)
			}
		}
	}
	if cameFrom[start] < 0 {
		return nil
	}
	cycle := []int{start}
	for i := cameFrom[start]; i != start; i = cameFrom[i] {
		cycle = append(cycle, i)
	}
	cycle = append(cycle, start)
	slices.Reverse(cycle)
	return cycle
}
