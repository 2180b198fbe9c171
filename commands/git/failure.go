package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"coordinate-agents/schemas"
)

const (
	// Git 2.38 brought "merge-tree --write-tree".
	minorVersionMin = 38
	exitUsage       = 129
)

func (t Tree) failed(in Command, cause error, said string) error {
	said = strings.TrimSpace(said[:min(len(said), schemas.DetailsBytesMax)])
	err := schemas.Errorf(schemas.CodeGitFailed, "git %s failed in %s: %s", in.Args[0], t.Dir, cmp.Or(said, cause.Error())).
		Because(schemas.Cause{Kind: schemas.CauseGitFailed})
	exit, ok := errors.AsType[*exec.ExitError](cause)
	if !ok {
		return err
	}
	// The version is asked for only once Git has failed as an old one would.
	if exit.ExitCode() == exitUsage && in.Args[0] != "version" && t.olderThan(minorVersionMin) {
		tooOld := schemas.Errorf(schemas.CodeGitFailed, "Git %s is too old for this use of git %s; 2.%d or later is needed", t.version(), in.Args[0], minorVersionMin)
		tooOld.Details = said
		return tooOld.Because(schemas.Cause{Kind: schemas.CauseGitUnfit})
	}
	err.ExitCode = new(exit.ExitCode())
	return err
}

func (c *Client) readVersion() string {
	out, _ := c.Home().Git(context.Background(), "version")
	return strings.TrimPrefix(out, "git version ")
}

// Version returns Git's version, or the reason why that Git will not do.
func (c *Client) Version(ctx context.Context) (string, error) {
	if c.version() == "" {
		_, err := c.Home().Git(ctx, "version") // once more, for the reason
		return "", err
	}
	if c.olderThan(minorVersionMin) {
		return "", schemas.Errorf(schemas.CodeGitFailed, "Git %s is too old; 2.%d or later is needed", c.version(), minorVersionMin).WithHint("install Git 2.%d or later", minorVersionMin)
	}
	return c.version(), nil
}

// olderThan reports whether Git is known to be older than 2.minor.
func (c *Client) olderThan(minor int) bool {
	var hasMajor, hasMinor int
	_, err := fmt.Sscanf(c.version(), "%d.%d", &hasMajor, &hasMinor)
	return err == nil && (hasMajor < 2 || (hasMajor == 2 && hasMinor < minor))
}

func (t Tree) timedOut(in Command, timeout time.Duration, said string) error {
	why, kind := "a hook or filter may be waiting for input", schemas.CauseGitWaits
	if in.commits && t.Signs() {
		why, kind = "commits are signed here, and the signing program may be waiting for a passphrase", schemas.CauseSigningWaits
	} else if in.commits {
		kind = schemas.CauseCommitWaits
	}
	err := schemas.Errorf(schemas.CodeGitFailed, "git %s did not finish within %s in %s; %s. %s", in.Args[0], timeout, t.Dir, why, said)
	err.Message = strings.TrimSpace(err.Message)
	return err.Because(schemas.Cause{Kind: kind})
}

// SaidNo reports whether err is exit status 1, which for many commands is an answer.
func SaidNo(err error) bool {
	known, ok := errors.AsType[*schemas.Error](err)
	return ok && known.ExitCode != nil && *known.ExitCode == 1
}
