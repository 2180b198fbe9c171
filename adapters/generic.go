package adapters

// generic runs any command with its configured arguments. The prompt is typed
// unless an argument holds {prompt}.
func generic() *Adapter {
	return &Adapter{
		ID:           GenericID,
		BlockedTitle: "Action Required",
		BusyText:     []string{"esc to interrupt", "esc to cancel", "esc interrupt"},
		arguments:    func(request LaunchRequest) []argument { return templates(request.Agent.Args...) },
	}
}
