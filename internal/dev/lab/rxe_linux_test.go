//go:build lab

package lab

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var oneClosed = []string{"cm closed"}

// rping returns once both ends are done.
func (l *lab) rping(t *testing.T, on guest, address string) {
	t.Helper()
	pid := on.serve(t, "rping -s -a "+address+" -C 3")
	l.client.run(t, "timeout 200 rping -c -a "+address+" -C 3")
	on.run(t, "wait "+pid+"; sleep 0.5")
}

// sendTable sends two windows of RMPP from the client, and returns what the sender said.
func (l *lab) sendTable(t *testing.T) string {
	t.Helper()
	l.server.start(t, "rmpplab kernel 2001:db8::2 2001:db8::1 wait:300000 >/tmp/receiver 2>&1")
	l.server.await(t, "ls -l /proc/$(pidof rmpplab)/fd | grep -q umad && sleep 0.5", "/tmp/receiver")
	l.client.start(t, "rmpplab kernel 2001:db8::1 2001:db8::2 retry:1000:100 send:20000:3 wait:300000 >/tmp/sender 2>&1")
	l.server.await(t, "grep -q sha256= /tmp/receiver && sleep 0.5", "/tmp/receiver")
	return l.client.run(t, "cat /tmp/sender")
}

func TestRxe(t *testing.T) {
	t.Parallel()
	for _, kernel := range []string{"linux-image-amd64", "linux-image-6.12-amd64"} {
		t.Run(kernel, func(t *testing.T) {
			t.Parallel()
			l := bootGuests(t, kernel)
			t.Run("tap", l.testTap)
			// These take long, and do not depend on the kernel's version.
			if kernel == "linux-image-amd64" {
				t.Run("Wireshark", l.testWireshark)
			} else {
				t.Run("service", l.testService)
			}
			t.Run("interface", l.testInterface)
			t.Run("refusals", l.testRefusals)
		})
	}
}

// testInterface leaves the server without its device.
func (l *lab) testInterface(t *testing.T) {
	client, server := l.client, l.server

	t.Run("devices", func(t *testing.T) {
		for g, netdev := range map[guest]string{client: "eth0", server: "veth0"} {
			if out := g.run(t, "madcap devices"); !regexp.MustCompile(`(?m)^rxe0 +1 +` + netdev + ` +Ethernet +active +interface `).MatchString(out) {
				t.Errorf("guest %s lists:\n%s", g.name, out)
			}
		}
		if out := client.run(t, "madcap live -i rxe1; echo status $?"); !strings.Contains(out, "choose from rxe0 (eth0, active)\nstatus 2") {
			t.Errorf("a wrong device gives: %s", out)
		}
	})

	for _, c := range []struct{ name, flags, address string }{
		{"rping", "-i rxe0", "192.0.2.2"},
		{"rping over IPv6, with no -i", "", "2001:db8::2"},
		{"rping on a VLAN", "-i rxe0", "198.51.100.2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := client.watch(t, "--fail-on error "+c.flags)
			l.rping(t, server, c.address)
			r := w.stop()
			r.expect(t, oneClosed)
			if r.status != 0 || r.stderr != "madcap: capturing on eth0 (rxe0)\n" || r.summary.MADs < 5 || r.summary.Data < 36 || r.flows[0].Dst != c.address {
				t.Errorf("got %+v", r)
			}
		})
	}

	t.Run("any, on a VLAN behind a bridge", func(t *testing.T) {
		w := server.watch(t, "-i any")
		l.rping(t, server, "198.51.100.2")
		w.stop().expect(t, oneClosed, "capture-duplicates")
	})

	t.Run("reject loop", func(t *testing.T) {
		w := client.watch(t, "-i rxe0 --fail-on error")
		client.run(t, "cmlab client 192.0.2.2 7471 -n 6 -d 100")
		w.await(w.out, "cm-reject-loop")
		r := w.stop()
		r.expect(t, slices.Repeat([]string{"cm rejected"}, 6), "cm-reject-loop")
		if r.status != 1 || r.summary.Findings[0].Count != 6 || r.flows[0].RejectReason != 8 {
			t.Errorf("got %+v", r)
		}
	})

	t.Run("lost REP", func(t *testing.T) {
		l.host(t, `drop "$(cm REP)" 1`)
		defer server.run(t, "nft flush ruleset")
		atClient, atServer := client.watch(t, "-i rxe0"), server.watch(t, "-i rxe0")
		server.serve(t, "cmlab server 192.0.2.2 7471")
		client.run(t, "cmlab client 192.0.2.2 7471")
		late, r := atClient.stop(), atServer.stop()
		late.expect(t, oneClosed)
		late.expectFinding(t, "", "cm-", "") // the client sees only a late REP
		r.expect(t, oneClosed, "cm-retransmit")
		if r.flows[0].Retransmissions == 0 {
			t.Errorf("got %+v", r.flows)
		}
	})

	t.Run("RMPP", func(t *testing.T) {
		w := client.watch(t, "-i rxe0")
		sent := l.sendTable(t)
		r := w.stop()
		r.expect(t, []string{"rmpp complete"})
		if !strings.Contains(sent, "sha256="+r.flows[0].SHA256+"\n") {
			t.Errorf("rebuilt %q, but the sender says %s", r.flows[0].SHA256, sent)
		}
	})

	t.Run("tcpdump through a pipe", func(t *testing.T) {
		out := client.run(t, `: >/tmp/tcpdump; (until grep -q listening /tmp/tcpdump; do sleep 0.2; done; cmlab client 192.0.2.2 7471 -n 3 >/dev/null) &
			timeout 200 tcpdump -Z root -i eth0 -c 6 -U -w - udp port 4791 2>/tmp/tcpdump | madcap live -`)
		if !strings.Contains(out, "ERROR cm-reject-loop") {
			t.Error(out)
		}
	})

	t.Run("traffic within one device", func(t *testing.T) {
		w := client.watch(t, "-i rxe0")
		l.rping(t, client, "192.0.2.1")
		w.await(w.err, "is looped inside the driver")
		w.stop().expect(t, nil, "capture-no-mads")
	})

	t.Run("rdma link delete", func(t *testing.T) {
		w := client.watch(t, "-i rxe0")
		l.rping(t, server, "192.0.2.2")
		client.run(t, "rdma link delete rxe0")
		w.await(w.err, "rxe0 was removed")
		client.run(t, "rdma link add rxe0 type rxe netdev eth0")
		w.await(w.err, "rxe0 is back")
		l.rping(t, server, "192.0.2.2")
		w.stop().expect(t, slices.Repeat(oneClosed, 2))
	})

	t.Run("ip link delete", func(t *testing.T) {
		w := server.watch(t, "-i rxe0")
		l.rping(t, server, "192.0.2.2")
		server.run(t, "ip link delete veth0")
		r := w.wait()
		r.expect(t, oneClosed)
		if r.status != 2 || !strings.Contains(r.stderr, "veth0: the interface was removed") {
			t.Errorf("got %+v", r)
		}
	})
}
