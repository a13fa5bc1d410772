package cli

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// scratch is the files that must not outlive the command, even if it is interrupted.
type scratch struct {
	mu      sync.Mutex
	files   []*os.File
	signals chan os.Signal
}

// create makes a file that does not exist yet.
func (s *scratch) create(path string, perm os.FileMode) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.signals == nil {
		s.signals = make(chan os.Signal, 1)
		signal.Notify(s.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
		go s.removeOnSignal(s.signals)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err == nil {
		s.files = append(s.files, file)
	}
	return file, err
}

func (s *scratch) removeOnSignal(signals <-chan os.Signal) {
	const killedBy = 128 // plus the signal, as a shell reports it
	if caught, ok := <-signals; ok {
		s.remove()
		os.Exit(killedBy + int(caught.(syscall.Signal)))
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
