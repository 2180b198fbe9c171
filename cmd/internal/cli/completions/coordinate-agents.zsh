#compdef coordinate-agents
# Completion of coordinate-agents for zsh. It works from fpath, and when sourced after compinit.

_coordinate-agents() {
  local line description program=${(Q)words[1]}
  local -a offered
  for line in ${(f)"$(${program/#\~\//$HOME/} __complete "=${(Q)PREFIX}" "${(@Q)words[2,CURRENT-1]}" 2>/dev/null)"}; do
    if [[ $line == :files ]]; then
      compset -P '--*='
      _files
      return
    fi
    description=${line#*$'\t'}
    offered+=("${line%%$'\t'*}${description:+:$description}")
  done
  _describe coordinate-agents offered -M 'm:{a-z}={A-Z}'
}

if [[ $funcstack[1] == _coordinate-agents ]]; then
  _coordinate-agents "$@"
else
  compdef _coordinate-agents coordinate-agents
fi
