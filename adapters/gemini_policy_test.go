package adapters

import (
	"os"
	"strings"
	"testing"
)

func TestGeminiIsAllowedOnlyTheCommandsOfItsTools(t *testing.T) {
	for tools, want := range map[string]string{
		"brief done":                    `commandPrefix = ["coordinate-agents brief", "coordinate-agents done"]`,
		"workspace_send workspace_read": `commandPrefix = ["coordinate-agents workspace send", "coordinate-agents workspace read"]`,
		"":                              "",
	} {
		request := LaunchRequest{SessionDir: t.TempDir(), Tools: &ToolServer{Offers: strings.Fields(tools)}}
		if _, err := writeGeminiPolicy(request); err != nil {
			t.Fatal(err)
		}
		policy, err := os.ReadFile(geminiPolicyPath(request))
		if err != nil || !strings.Contains(string(policy), want) || want == "" && len(policy) > 0 {
			t.Errorf("the policy for %q is %q (%v)", tools, policy, err)
		}
	}
}
