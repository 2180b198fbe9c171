package schemas

// The error codes of installing into an assistant.
const (
	// CodeInstallConflict is a skill or an entry of that name that is not ours as we left it.
	CodeInstallConflict Code = "INSTALL_CONFLICT"
	// CodeInstallIncomplete is an installation with a part that is missing or cannot run.
	CodeInstallIncomplete Code = "INSTALL_INCOMPLETE"
	// CodeInstallFailed is a file that cannot be read or written.
	CodeInstallFailed Code = "INSTALL_FAILED"
	// CodeSettingsInvalid is an assistant's settings file that cannot be edited safely.
	CodeSettingsInvalid Code = "SETTINGS_INVALID"
)
