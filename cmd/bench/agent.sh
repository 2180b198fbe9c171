#!/bin/sh
# An agent that takes no time to think. Its worktree is named after its subtask.
set -e
name=${PWD##*/}
echo "$name" > "$name.txt"
git add "$name.txt"
git commit --quiet --message="$name"
coordinate-agents done --summary "Added $name.txt"
