package call

import (
	"sync"
)

// Activity counts goroutines. Unlike a WaitGroup it may be joined while others wait.
type Activity struct {
	mu    sync.Mutex
	count int
	idle  chan struct{}
}

// Go runs f in a goroutine that the activity owns.
func (a *Activity) Go(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.count++
	if a.count == 1 {
		a.idle = make(chan struct{})
	}
	go func() {
		defer a.leave()
		f()
	}()
}

func (a *Activity) leave() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.count--
	if a.count == 0 {
		close(a.idle)
	}
}

// Idle is closed once no goroutine is left.
func (a *Activity) Idle() <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.idle == nil {
		a.idle = make(chan struct{})
		close(a.idle)
	}
	return a.idle
}

// keyedLocks serialize the changes to one file or ref. A lock may be released by another goroutine than took it.
type keyedLocks struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

func (k *keyedLocks) Lock(key string) (unlock func()) {
	for {
		k.mu.Lock()
		released, taken := k.held[key]
		if !taken {
			break
		}
		k.mu.Unlock()
		<-released
	}
	defer k.mu.Unlock()
	if k.held == nil {
		k.held = map[string]chan struct{}{}
	}
	released := make(chan struct{})
	k.held[key] = released
	return sync.OnceFunc(func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.held, key)
		close(released)
	})
}

// InParallel runs do for each of items at once, and waits for all.
func InParallel[T any](items []T, do func(i int, item T)) {
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { do(i, item) })
	}
	group.Wait()
}
