package adapters

// openCode runs OpenCode's full-screen interface under the user's own permissions.
func openCode() *Adapter {
	return &Adapter{
		ID:               OpenCodeID,
		DefaultCommand:   "opencode",
		FullScreen:       true,
		TypesWholePrompt: true,
		arguments:        openCodeArguments,
		prepare:          prepareOpenCode,
		conversation:     openCodeConversation,
		read:             readOpenCode,
	}
}

// openCodeArguments leaves a session's prompt to be typed. OpenCode ignores --prompt
// in a conversation that goes on.
func openCodeArguments(request LaunchRequest) []argument {
	configured := request.Agent.Args
	switch {
	case holdsPrompt(configured) || continuesOpenCode(configured):
		return templates(configured...)
	case request.Resume != "":
		return append(templates(configured...), literals("--session="+request.Resume)...)
	case request.OneShot:
		return append(templates(configured...), templates("--prompt="+promptPlaceholder)...)
	default:
		return templates(configured...)
	}
}

// continuesOpenCode reports whether the user's arguments choose a conversation.
func continuesOpenCode(args []string) bool {
	return hasOption(args, "-c", "--continue", "-s", "--session")
}

func prepareOpenCode(request LaunchRequest) ([]string, error) {
	if err := noteOpenCodeOpening(request); err != nil {
		return nil, err
	}
	return openCodeVariables(request)
}
