//go:build lab

package lab

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var oneClosed = []string{"cm closed"}

func rping(t *testing.T, on guest, address string) {
	t.Helper()
	on.serve(t, "rping -s -a "+address+" -C 3")
	client.run(t, "timeout 40 rping -c -a "+address+" -C 3; sleep 1")
}

func TestRxe(t *testing.T) {
	bootGuests(t)

	t.Run("devices", func(t *testing.T) {
		for g, netdev := range map[guest]string{client: "eth0", server: "veth0"} {
			if out := g.run(t, "madcap devices"); !regexp.MustCompile(`(?m)^rxe0 +1 +` + netdev + ` +Ethernet +active `).MatchString(out) {
				t.Errorf("guest %s lists:\n%s", g, out)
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
			w := client.watch(t, "--fail-on warning "+c.flags)
			rping(t, server, c.address)
			r := w.stop()
			r.expect(t, oneClosed)
			if r.status != 0 || r.stderr != "madcap: capturing on eth0 (rxe0)\n" || r.summary.MADs != 5 || r.summary.Data < 36 || r.flows[0].Dst != c.address {
				t.Errorf("got %+v", r)
			}
		})
	}

	t.Run("any, on a VLAN behind a bridge", func(t *testing.T) {
		w := server.watch(t, "-i any")
		rping(t, server, "198.51.100.2")
		w.stop().expect(t, oneClosed, "capture-duplicates")
	})

	t.Run("reject loop", func(t *testing.T) {
		w := client.watch(t, "-i rxe0 --fail-on error")
		client.run(t, "cmlab client 192.0.2.2 7471 -n 6 -d 100")
		w.await("/tmp/out", "cm-reject-loop")
		r := w.stop()
		r.expect(t, slices.Repeat([]string{"cm rejected"}, 6), "cm-reject-loop")
		if r.status != 1 || r.summary.Findings[0].Count != 6 || r.flows[0].RejectReason != 8 {
			t.Errorf("got %+v", r)
		}
	})

	t.Run("lost REP", func(t *testing.T) {
		host(t, `drop "$(cm REP)" 1`)
		defer server.run(t, "nft flush ruleset")
		atClient, atServer := client.watch(t, "-i rxe0"), server.watch(t, "-i rxe0")
		server.serve(t, "cmlab server 192.0.2.2 7471")
		client.run(t, "cmlab client 192.0.2.2 7471")
		atClient.stop().expect(t, oneClosed, "cm-slow") // the client sees only a late REP
		r := atServer.stop()
		r.expect(t, oneClosed, "cm-slow", "cm-retransmit")
		if r.flows[0].Retransmissions != 1 {
			t.Errorf("got %+v", r.flows)
		}
	})

	t.Run("RMPP", func(t *testing.T) {
		w := client.watch(t, "-i rxe0")
		server.serve(t, "rmpplab kernel 2001:db8::2 2001:db8::1 recv wait:60000")
		sent := client.run(t, "rmpplab kernel 2001:db8::1 2001:db8::2 send:100000:3 wait:3000")
		r := w.stop()
		r.expect(t, []string{"rmpp complete"})
		if !strings.Contains(sent, "sha256="+r.flows[0].SHA256+"\n") {
			t.Errorf("rebuilt %q, but the sender says %s", r.flows[0].SHA256, sent)
		}
	})

	t.Run("tcpdump through a pipe", func(t *testing.T) {
		out := client.run(t, `: >/tmp/tcpdump; (until grep -q listening /tmp/tcpdump; do sleep 0.2; done; cmlab client 192.0.2.2 7471 -n 3 >/dev/null) &
			timeout 60 tcpdump -Z root -i eth0 -c 6 -U -w - udp port 4791 2>/tmp/tcpdump | madcap live -`)
		if !strings.Contains(out, "ERROR cm-reject-loop") {
			t.Error(out)
		}
	})

	t.Run("traffic within one device", func(t *testing.T) {
		w := client.watch(t, "-i rxe0")
		rping(t, client, "192.0.2.1")
		w.await("/tmp/err", "is looped inside the driver")
		w.stop().expect(t, nil, "capture-no-mads")
	})

	t.Run("rdma link delete", func(t *testing.T) {
		w := client.watch(t, "-i rxe0")
		rping(t, server, "192.0.2.2")
		client.run(t, "rdma link delete rxe0")
		w.await("/tmp/err", "rxe0 was removed")
		client.run(t, "rdma link add rxe0 type rxe netdev eth0")
		w.await("/tmp/err", "rxe0 is back")
		rping(t, server, "192.0.2.2")
		w.stop().expect(t, slices.Repeat(oneClosed, 2))
	})

	t.Run("ip link delete", func(t *testing.T) {
		w := server.watch(t, "-i rxe0")
		rping(t, server, "192.0.2.2")
		server.run(t, "ip link delete veth0")
		r := w.wait()
		r.expect(t, oneClosed)
		if r.status != 2 || !strings.Contains(r.stderr, "veth0: the interface was removed") {
			t.Errorf("got %+v", r)
		}
	})
}
