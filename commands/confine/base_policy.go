package confine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"coordinate-agents/adapters"
)

const (
	commonDevices = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx /dev/pts /dev/shm"
	graphics      = "/dev/dri /dev/kfd /dev/nvidia*"
	// openSockets serve names, logs and databases.
	openSockets = `/run/nscd /run/systemd/resolve /run/systemd/userdb /run/systemd/journal /var/run/mDNSResponder /var/run/syslog
		/run/postgresql /run/mysqld /run/redis /tmp/.s.PGSQL.* /tmp/mysql.sock /tmp/mongodb-*.sock`
	// closedPlaces hold secrets, or sockets whose servers would act outside the sandbox.
	closedPlaces      = "/run/secrets /run/dbus /run/podman /run/containerd /tmp/.X11-unix /etc/shadow " + usualDockerSocket
	usualDockerSocket = "/var/run/docker.sock"
	// loginVariables name such places too.
	loginVariables = `HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_RUNTIME_DIR SSH_AUTH_SOCK GNUPGHOME KUBECONFIG NETRC
		COORDINATE_AGENTS_HOME CODEX_HOME CLAUDE_CONFIG_DIR GEMINI_CLI_HOME GH_CONFIG_DIR DOCKER_CONFIG AWS_SHARED_CREDENTIALS_FILE
		GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AZURE_CONFIG_DIR`
)

func dockerSocket(env []string) string {
	return cmp.Or(strings.TrimPrefix(adapters.Getenv(env, "DOCKER_HOST"), "unix://"), usualDockerSocket)
}

func isCommonDevice(path string) bool { return slices.Contains(strings.Fields(commonDevices), path) }

// BasePolicy is what every policy starts from. It hides private, the user's home and the other
// places of keys and logins, and opens the devices and sockets that tests use.
func BasePolicy(env []string, private ...string) (p Policy) {
	p.Add(Hidden, private...)
	for name := range strings.FieldsSeq(loginVariables) {
		// Services and containers are given such homes.
		if place := adapters.Getenv(env, name); !slices.Contains([]string{"/", "/tmp", os.DevNull}, filepath.Clean(place)) {
			p.Add(Hidden, place)
		}
	}
	p.Add(Hidden, strings.Fields(closedPlaces)...)
	p.Add(Hidden, dockerSocket(env))
	p.Add(Hidden, fmt.Sprintf("/run/user/%d", os.Getuid()), fmt.Sprintf("/tmp/tmux-%d", os.Getuid()))
	if runtime.GOOS == "linux" {
		p.Add(Hidden, "/dev")
	}
	p.Add(Write, matching("", commonDevices+" "+graphics)...)
	p.Add(Connect, matching("", openSockets)...)
	// The tools of macOS ask the system for the user's temporary and cache folders, whatever TMPDIR says.
	if temporary := filepath.Clean(adapters.Getenv(env, "TMPDIR")); runtime.GOOS == "darwin" && filepath.Base(temporary) == "T" {
		p.Offer(Write, temporary, filepath.Join(filepath.Dir(temporary), "C"))
	}
	return p
}

// matching lists what exists of the patterns, which are separated by blanks, in dir.
func matching(dir, patterns string) (paths []string) {
	for pattern := range strings.FieldsSeq(patterns) {
		path := filepath.Join(dir, pattern)
		if !strings.Contains(pattern, "*") {
			if _, err := os.Stat(path); err == nil {
				paths = append(paths, path)
			}
			continue
		}
		entries, _ := os.ReadDir(filepath.Dir(path))
		for _, entry := range entries {
			if matches, _ := filepath.Match(filepath.Base(path), entry.Name()); matches {
				paths = append(paths, filepath.Join(filepath.Dir(path), entry.Name()))
			}
		}
	}
	return paths
}
