package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"coordinate-agents/cmd/internal/web"
)

// browserPause gives a browser time to open before the story begins.
const browserPause = 3 * time.Second

// playOnWeb plays beside a Workspace, which stays up afterwards until ctx ends.
func (s *stage) playOnWeb(ctx context.Context, options Options, terminal io.Writer) (result Result, err error) {
	server, err := web.Listen(web.Options{Interactive: true, Port: options.Port, Root: s.root, Env: s.client.Env})
	if err != nil {
		return result, err
	}
	serving, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	s.served = true
	go func() { ended <- server.Serve(serving) }()
	defer func() {
		stop()
		err = cmp.Or(err, <-ended)
	}()
	const route = "#/graphs/" + graphID
	fmt.Fprintf(terminal, "Watch it at %s%s\n", server.URL(), route)
	if !options.NoOpen {
		server.Open(route)
		pause(ctx, browserPause)
	}
	result, err = s.play(ctx)
	if err == nil {
		fmt.Fprintf(terminal, "\nThe demo stays at %s%s\nDrag the slider to see any moment of it again. Ctrl-C ends it.\n", server.URL(), route)
		<-ctx.Done()
	}
	return result, err
}
