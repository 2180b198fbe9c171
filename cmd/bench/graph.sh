# The baseline of the graph measure: every Git call that a run and its agents
# make, as GIT_TRACE shows them, and no other process but subshells. As in a run,
# only "worktree add" and the integration are serial. Calls whose answers the run
# needs are made here even where this script could do without them.
#
# The arguments are the subtasks' names. It prints the integrated commit.

# ours is Git with the settings that the daemon gives it.
ours() {
	GIT_OPTIONAL_LOCKS=0 git -c core.fsmonitor=false -c maintenance.auto=false -c gc.auto=0 \
		-c core.quotePath=false -c core.hooksPath=/dev/null "$@"
}
branches=coordinate-agents/task-bench
trees=$PWD.worktrees/task-bench
add() { ours worktree add --quiet --no-checkout --no-track -b "$branches/$1" "$trees/$1" "$base"; }
check_out() { ours reset --quiet --hard --no-recurse-submodules "$base" --; }
list_branches() { ours for-each-ref '--format=%(objectname) %(refname:lstrip=2)' "refs/heads/$1" > /dev/null; }

git version > /dev/null
base=$(git rev-parse --verify --quiet --end-of-options 'HEAD^{commit}')
list_branches coordinate-agents
ours config --list --show-scope -z > /dev/null
ours config --type=bool rerere.enabled > /dev/null || true

# The pins, and below, what keeps each agent's private repository in step.
ours config --list --show-scope -z --no-includes > /dev/null
list_branches main
ours rev-list --no-walk "$base" > /dev/null
ours mktree < /dev/null > /dev/null
ours hash-object -w --stdin < /dev/null > /dev/null
ours update-ref refs/pinned "$base"

running=0 jobs=
for name; do
	# The shell can wait only for a given job, so a 33rd waits for the oldest.
	if [ $((running += 1)) -gt 32 ]; then
		wait "${jobs%% *}"
		jobs=${jobs#* }
	fi
	add "$name"
	(
		cd "$trees/$name"
		check_out
		echo "$name" > "$name.txt"
		ours config --list --show-scope -z --no-includes > /dev/null
		ours for-each-ref '--format=%(HEAD)%(refname) %(objectname) %(symref)' > /dev/null
		git add "$name.txt"
		ours config --list --show-scope -z > /dev/null
		git -c maintenance.auto=false commit --quiet --message="$name"
		ours for-each-ref '--format=%(HEAD)%(refname) %(objectname) %(symref)' > /dev/null
		ours update-ref "refs/heads/$branches/$name" HEAD
		ours rev-list "$base..HEAD" -- > /dev/null
		ours cat-file -p "HEAD:$name.txt" > /dev/null
		ours status --porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all --ignore-submodules=none > /dev/null
		ours rev-list --max-count=1 --topo-order --ancestry-path "$base..HEAD" -- > /dev/null
		ours diff-tree -r -z -M --text '-G^(<+([[:space:]]|$)|Subproject commit )' "$base" HEAD -- > /dev/null
		ours status --porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all --ignore-submodules=none > /dev/null
	) &
	jobs="$jobs$! " sources="$sources $branches/$name"
done
for job in $jobs; do wait "$job"; done

list_branches "$branches"
add __integration__
cd "$trees/__integration__"
check_out
ours config --type=bool commit.gpgSign > /dev/null || true
ours var GIT_COMMITTER_IDENT > /dev/null
ours var GIT_AUTHOR_IDENT > /dev/null
# Plain git inside $(...), where a function could cost a second fork.
set -- $(git merge-base --independent "$base" $sources)
head=$1
shift
for commit; do
	tree=$(git merge-tree --write-tree --no-messages --name-only "$head" "$commit")
	head=$(git commit-tree "$tree" -m "Merge $commit" -p "$head" -p "$commit")
done
ours merge --quiet --ff --commit --no-squash --no-edit --no-autostash --no-verify-signatures --message=Merge "$head"
ours rev-parse --verify --quiet --end-of-options 'HEAD^{commit}'
