package cli

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// scratch is the files that must not outlive the command, even if it is interrupted.
type scratch struct {
	mu      sync.Mutex
	files   []*os.File
	signals chan os.Signal
	// cancel is called at the first Ctrl-C, whose time is caught.
	cancel func()
	caught time.Time
}

// create makes a file that does not exist yet.
func (s *scratch) create(path string, perm os.FileMode) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watch()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err == nil {
		s.files = append(s.files, file)
	}
	return file, err
}

func (s *scratch) watch() {
	if s.signals == nil {
		s.signals = make(chan os.Signal, 1)
		signal.Notify(s.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		signal.Ignore(syscall.SIGPIPE) // the write fails instead, and the command ends in order
		go s.removeOnSignal(s.signals)
	}
}

// catchInterrupt returns a context that the first Ctrl-C ends, in place of the command.
func (s *scratch) catchInterrupt() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	s.watch()
	return ctx
}

// absorb reports whether a Ctrl-C was meant for catchInterrupt. timeout(1) signals its child and then
// its whole group, so a second within a second is the same one.
func (s *scratch) absorb() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancel != nil && s.caught.IsZero() {
		s.caught = time.Now()
		s.cancel()
	}
	return time.Since(s.caught) < time.Second
}

func (s *scratch) interrupted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.caught.IsZero()
}

func (s *scratch) removeOnSignal(signals <-chan os.Signal) {
	for caught := range signals {
		if caught != os.Interrupt || !s.absorb() {
			s.remove()
			os.Exit(killedBy + int(caught.(syscall.Signal)))
		}
	}
}

// remove deletes the files, but for those that were renamed.
func (s *scratch) remove() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.files {
		file.Close()
		os.Remove(file.Name())
	}
	if s.signals != nil {
		signal.Stop(s.signals)
		close(s.signals)
	}
	s.files, s.signals = nil, nil
}
