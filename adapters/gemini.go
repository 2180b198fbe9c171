package adapters

import (
	"slices"
)

// gemini runs Gemini CLI under the user's own settings, policies and trust.
//
// It gets no MCP tools. Gemini takes servers only from the user's settings, from a
// file in the working tree, and from system files that root must own; a home of our
// own would hide the user's login. It reports by command, as geminiPolicy allows.
//
// The prompt is typed. Gemini starts work on a prompt argument while its trust
// dialog is still open, and takes the argument again each time that it restarts.
func gemini() *Adapter {
	return &Adapter{
		ID:               GeminiID,
		DefaultCommand:   "gemini",
		FullScreen:       true,
		TypesWholePrompt: true,
		arguments:        geminiArguments,
		fetch:            geminiFetch,
		prepare:          writeGeminiPolicy,
		conversation:     geminiConversation,
		usage:            geminiUsage,
		read:             readGemini,
	}
}

func geminiArguments(request LaunchRequest) []argument {
	configured := request.Agent.Args
	options := configured
	if at := slices.Index(configured, "--"); at >= 0 {
		options = configured[:at]
	}
	args := append(templates(options...), literals(geminiPolicyArguments(request, options)...)...)
	switch {
	case hasOption(options, "--resume", "-r", "--session-id", "--session-file"):
	case request.Resume != "":
		args = append(args, literals("--resume", request.Resume)...)
	case request.NewConversation != "":
		args = append(args, literals("--session-id", request.NewConversation)...)
	}
	if request.OneShot && !holdsPrompt(configured) {
		args = append(args, templates("--prompt-interactive="+promptPlaceholder)...)
	}
	args = append(args, templates(configured[len(options):]...)...)
	return withGeminiPromptJoined(args)
}

// withGeminiPromptJoined makes one word of a prompt option and its {prompt}, so that
// no prompt is taken for an option, and a session without one has no bare option.
func withGeminiPromptJoined(args []argument) []argument {
	long := map[string]string{"-i": "--prompt-interactive", "--prompt-interactive": "--prompt-interactive", "-p": "--prompt", "--prompt": "--prompt"}
	for i := 0; i+1 < len(args); i++ {
		if option := long[args[i].text]; option != "" && args[i+1].holdsPrompt() {
			args = slices.Replace(args, i, i+2, templates(option+"="+args[i+1].text)...)
		}
	}
	return args
}
