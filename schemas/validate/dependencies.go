package validate

import (
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

func dependencyPath(subtask, item int) document.Path {
	return subtasksPath.Index(subtask).Field("dependsOn").Index(item)
}

// dependencies checks each dependency by itself, and gives the positions of each subtask's sound ones.
func (c checker) dependencies(subtasks []schemas.SubtaskSpec, positions map[schemas.SubtaskID]int) [][]int {
	ids := subtaskIDs(subtasks)
	edges := make([][]int, len(subtasks))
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
				edges[i] = append(edges[i], to)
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
func (c checker) cycles(subtasks []schemas.SubtaskSpec, edges [][]int) {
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
		item := slices.Index(subtasks[start].DependsOn, subtasks[cycle[1]].ID)
		c.Addf(dependencyPath(start, item), "the dependencies form a cycle: %s; remove one of them", strings.Join(words, " -> "))
	}
}

// shortestCycle gives the positions from start round to start, or nil.
func shortestCycle(edges [][]int, start int) []int {
	reached := make([]bool, len(edges))
	for paths := [][]int{{start}}; len(paths) > 0; paths = paths[1:] {
		path := paths[0]
		for _, next := range edges[path[len(path)-1]] {
			if next == start {
				return append(path, start)
			}
			if !reached[next] {
				reached[next] = true
				paths = append(paths, append(slices.Clone(path), next))
			}
		}
	}
	return nil
}
