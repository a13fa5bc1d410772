package metrics

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Address is a host and port to listen on.
type Address string

// ParseAddress reads HOST:PORT. A port with no host is on loopback.
func ParseAddress(s string) (Address, error) {
	hostPort := s
	if !strings.Contains(s, ":") {
		hostPort = ":" + s
	}
	host, port, err := net.SplitHostPort(hostPort)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return "", fmt.Errorf("%q is not a port such as 9791, or an address such as 0.0.0.0:9791", s)
	}
	return Address(net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)), nil
}

// Serve serves /metrics until stop is called, and returns its URL.
func (m *Metrics) Serve(address Address) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", string(address))
	if err != nil {
		return "", nil, fmt.Errorf("cannot serve metrics: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	mux.Handle("GET /{$}", http.RedirectHandler("/metrics", http.StatusFound))
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends when it is closed
	return "http://" + listener.Addr().String() + "/metrics", func() { server.Close() }, nil
}
