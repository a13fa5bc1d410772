//go:build lab

package lab

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const tapFlags = "-i rxe0 --tap kernel"

func (l *lab) testTap(t *testing.T) {
	client, server := l.client, l.server
	// Each hook in a function holds a reference to its module.
	const references = "cat /sys/module/ib_core/refcnt"

	t.Run("has what the link has", func(t *testing.T) {
		link, tap := client.watch(t, "-i rxe0"), client.watch(t, tapFlags)
		l.rping(t, server, "192.0.2.2")
		l.rping(t, server, "2001:db8::2")
		l.rping(t, server, "198.51.100.2")
		client.run(t, "cmlab client 192.0.2.2 7471 -n 6 -d 100")
		l.sendTable(t)
		onLink, got := link.stop(), tap.stop()
		compareWithLink(t, readMADs(t, onLink.file, ""), readMADs(t, got.file, "rxe0:1"))
		got.expectRules(t, "cm-reject-loop")
		got.expectFlow(t, "cm closed", "rxe0:1", "rping")
		got.expectFlow(t, "rmpp complete", "rxe0:1", "rmpplab")
		if got.stderr != "madcap: capturing on rxe0:1 (kernel tap)\n" {
			t.Errorf("it said %s", got.stderr)
		}
	})

	t.Run("within one device, and as it comes and goes", func(t *testing.T) {
		w := client.watch(t, tapFlags)
		l.rping(t, client, "192.0.2.1")
		l.host(t, `drop "$(cm REQ)"`)
		waiting := client.start(t, "cmlab client 192.0.2.2 7471 >/dev/null")
		server.await(t, `nft list ruleset | grep -q "packets [1-9]"`, "/dev/null")
		// The device goes only once its last user has.
		client.run(t, "rdma link delete rxe0 & await 'grep -q removed "+w.err+"'; kill "+waiting+"; wait $!")
		server.run(t, "nft flush ruleset")
		client.run(t, "rdma link add rxe0 type rxe netdev eth0")
		l.rping(t, server, "192.0.2.2")
		r := w.stop()
		r.expectSaid(t, "rxe0:1 was removed")
		r.expectRules(t, "local-port-lost")
		closed := slices.DeleteFunc(r.flows, func(f event) bool { return f.Outcome != "closed" })
		if len(closed) != 2 || closed[0].Dst != "192.0.2.1" || closed[0].Process != "rping" || closed[1].Dst != "192.0.2.2" {
			t.Errorf("got %+v", closed)
		}
	})

	t.Run("the link goes down", func(t *testing.T) {
		client.run(t, `ip link add name near up type veth peer name far && ip link set far up && ip addr add 203.0.113.1/24 dev near &&
			ip neigh add 203.0.113.2 lladdr 02:00:00:00:00:09 dev near && rdma link add rxe1 type rxe netdev near`)
		t.Cleanup(func() { client.run(t, "rdma link delete rxe1 && ip link delete near") })
		w := client.watch(t, "-i rxe1:1 --tap kernel")
		client.start(t, "cmlab client 203.0.113.2 7471 >/dev/null")
		client.await(t, `[ $(cat /sys/class/infiniband/rxe1/ports/1/hw_counters/sent_pkts) -gt 0 ]`, w.err)
		client.run(t, "ip link set near down")
		client.await(t, "strings "+w.saved+" | grep -q send-failed", w.out)
		r := w.stop()
		r.expectSaid(t, "rxe1:1 is down")
		r.expectRules(t, "local-port-lost")
	})

	t.Run("a kill leaves nothing attached", func(t *testing.T) {
		before := strings.TrimSpace(client.run(t, references))
		w := client.watch(t, tapFlags)
		if strings.TrimSpace(client.run(t, references)) == before {
			t.Fatal("the tap does not show in the module's references")
		}
		client.run(t, "kill -9 "+w.pid)
		client.await(t, fmt.Sprintf("[ $(%s) -le %s ]", references, before), "/sys/module/ib_core/refcnt")
	})
}

// testWireshark runs the tshark of the machine outside, with madcap among its capture programs.
func (l *lab) testWireshark(t *testing.T) {
	const tshark = "with_host_usr tshark "
	const folder = "/host/usr/lib/x86_64-linux-gnu/wireshark/extcap"
	l.client.run(t, "with_host_usr true && mount -t tmpfs none "+folder+" && cp /usr/bin/madcap "+folder)
	if out := l.client.run(t, tshark+"-D"); !strings.Contains(out, "rxe0:1 (RoCE management on rxe0:1)") {
		t.Fatalf("tshark lists:\n%s", out)
	}
	l.client.start(t, tshark+"-l -i rxe0:1 -o extcap.rxe0_1.tap:kernel -c 3 >/tmp/tshark 2>&1")
	l.client.await(t, `cmlab client 192.0.2.2 7471 >/dev/null; grep -q ConnectReject /tmp/tshark`, "/tmp/tshark")
	if out := l.client.run(t, "cat /tmp/tshark"); !strings.Contains(out, "JSON") || !strings.Contains(out, "ConnectRequest") {
		t.Errorf("want the tap's start and a REQ:\n%s", out)
	}
}

// testService runs the unit under the systemd of the machine outside.
func (l *lab) testService(t *testing.T) {
	l.host(t, `cp ../../../packaging/systemd/madcap.service guest/service.sh "$SHARE/"`)
	g := l.server
	g.start(t, "(. /share/service.sh) >/tmp/systemd 2>&1")
	defer g.run(t, "kill -9 $(pidof systemd); await '! pidof madcap'")
	g.await(t, `grep -qs "capturing on rxe0:1 (kernel tap)" /host/madcap.out`, "/host/madcap.out /tmp/systemd; dmesg | tail -n 30")
	l.client.run(t, "cmlab client 192.0.2.2 7471 -n 3 -d 100")
	g.await(t, `wget -qO- http://127.0.0.1:9791/metrics | grep -q "^madcap_findings_total.*cm-reject.* [1-9]"`, "/host/madcap.out")
	const netRaw = "0000000000002000"
	status := g.run(t, "cat /proc/$(pidof madcap)/task/*/status")
	if threads := strings.Count(status, "CapPrm:"); strings.Count(status, "CapPrm:\t"+netRaw) != threads || strings.Contains(status, "Uid:\t0\t") {
		t.Errorf("it keeps more than CAP_NET_RAW:\n%s", status)
	}
}

// testRefusals leaves the client's kernel locked down.
func (l *lab) testRefusals(t *testing.T) {
	hide := func(path string) string {
		return `unshare -m sh -c 'mount -t tmpfs none ` + path + ` && "$@"' sh`
	}
	for _, c := range []struct{ how, want string }{
		{"/usr/bin/setpriv --bounding-set -sys_admin", "it needs root or CAP_SYS_ADMIN"},
		{"unshare -r", "CAP_SYS_ADMIN on the host itself"},
		{hide("/sys/kernel/btf"), "the kernel has no BTF"},
		{hide("/sys/class"), "the ib_core module is not loaded"},
		{"echo confidentiality >/sys/kernel/security/lockdown;", "the kernel is locked down"},
	} {
		out := l.client.run(t, c.how+" madcap live --tap kernel --duration 1; echo status $?")
		if !strings.Contains(out, c.want) || !strings.Contains(out, ". Instead, ") || strings.Count(out, "\n") != 2 || !strings.HasSuffix(out, "status 2\n") {
			t.Errorf("%s: want one line with %q, got %s", c.how, c.want, out)
		}
	}
	// Two devices need the tap.
	out := l.client.run(t, "ip link add name left up type veth peer name right; rdma link add rxe1 type rxe netdev left; madcap live --duration 1")
	if !strings.Contains(out, "warning: cannot start the kernel tap: the kernel is locked down") || !strings.Contains(out, "capturing on any") {
		t.Errorf("no fallback: %s", out)
	}
}
