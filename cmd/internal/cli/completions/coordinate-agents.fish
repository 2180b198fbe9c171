# Completion of coordinate-agents for fish.

function __coordinate_agents_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    set -e words[1]
    command -q $program; or return
    set -l offered ($program __complete "=$current" $words 2>/dev/null)
    if test "$offered" = :files
        # The file names that fish offers to a command that it does not know.
        complete -C "__coordinate_agents_unknown $current"
    else
        string join \n -- $offered
    end
end

complete -c coordinate-agents -e
complete -c coordinate-agents -f -a '(__coordinate_agents_complete)'
