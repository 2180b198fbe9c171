# Completion of coordinate-agents for bash 3.2 or later.

_coordinate_agents() {
  local word line i words=() current=${COMP_WORDS[COMP_CWORD]}
  # Bash makes three words of --flag=value, and leaves quotes on.
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]#[\"\']}
    word=${word%[\"\']}
    [[ $word == = ]] || words+=("${word//\\ / }")
  done
  [[ $current == = ]] && current=
  COMPREPLY=()
  while IFS= read -r line; do
    if [[ $line != :files ]]; then
      word=${line%%$'\t'*}
      COMPREPLY+=("${word#*=}") # bash replaces only what follows an =
    elif type compopt &>/dev/null; then
      compopt -o default
    fi
  done < <("${1/#\~\//$HOME/}" __complete "=${current#[\"\']}" ${words[@]+"${words[@]}"} 2>/dev/null)
}

if type compopt &>/dev/null; then
  complete -F _coordinate_agents coordinate-agents
else
  complete -o default -F _coordinate_agents coordinate-agents
fi
