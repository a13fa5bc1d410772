package load

import (
	"iter"
	"math"
	"math/rand/v2"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/internal/dev/scenario"
	"github.com/madcap/madcap/pcaps"
)

// The loads of a large InfiniBand cluster, in which no two packets are about the same thing.
var (
	// Paths is a job's start: each host asks the SA for the path to every other. A million packets are 708 hosts.
	Paths = &Load{"paths", "", 65535, played(paths)}
	// Mesh is hosts that each connect to every other, and disconnect an hour later. Its size counts connections.
	Mesh = &Load{"mesh", "", 65535, played(mesh)}
	// Refused is hosts that are each refused by every other. Its size counts connections.
	Refused = &Load{"refused", "", 65535, played(refused)}
	// Reassign is a subnet whose LIDs are shuffled, after which each host dials two old ones. A size of a million is 40,000 hosts.
	Reassign = &Load{"reassign", "", 65535, played(reassign)}
)

// cluster is a scenario that passes its frames on, and does not keep them.
type cluster struct {
	*scenario.Capture
	sm    *scenario.Host
	hosts []*scenario.Host
	yield func(time.Time, []byte) bool
	done  bool
}

func played(play func(c *cluster, size int)) func([]pcaps.Frame, int) traffic {
	return func(_ []pcaps.Frame, size int) traffic {
		return func(yield func(time.Time, []byte) bool) {
			c := &cluster{Capture: scenario.New(), yield: yield}
			c.Step = 5 * time.Microsecond
			c.sm = c.Port(1, guid(1))
			play(c, size)
			c.flush()
		}
	}
}

func guid(n int) decode.GUID { return 0x0002c90300000001 + 16*decode.GUID(n) }

func (c *cluster) flush() {
	for _, f := range c.Frames {
		c.done = c.done || !c.yield(f.Time, f.Data)
	}
	c.Frames = c.Frames[:0]
}

func (c *cluster) addHosts(n int) {
	for i := range n {
		c.hosts = append(c.hosts, c.Port(decode.LID(2+i), guid(2+i)))
	}
}

// pairs adds just enough hosts to make n pairs, and yields each host with every other.
func (c *cluster) pairs(n int) iter.Seq2[*scenario.Host, *scenario.Host] {
	c.addHosts(int(math.Ceil(0.5 + math.Sqrt(0.25+float64(n)))))
	return func(yield func(from, to *scenario.Host) bool) {
		for step := 1; step < len(c.hosts); step++ {
			for i, from := range c.hosts {
				if c.done || !yield(from, c.hosts[(i+step)%len(c.hosts)]) {
					return
				}
				c.flush()
			}
		}
	}
}

func paths(c *cluster, packets int) {
	for from, to := range c.pairs((packets + 1) / 2) {
		from.AskPath(c.sm, to).Do(from.PathTo(to))
	}
}

const port = 7471

func mesh(c *cluster, connections int) {
	var open []*scenario.Attempt
	for from, to := range c.pairs(connections) {
		a := from.Dial(to, port)
		a.REQ()
		a.REP()
		a.RTU()
		open = append(open, a)
	}
	c.Wait(time.Hour)
	for _, a := range open {
		a.DREQ(a.Client)
		a.DREP(a.Server)
		c.flush()
	}
}

func refused(c *cluster, connections int) {
	for from, to := range c.pairs(connections) {
		a := from.Dial(to, port)
		a.REQ()
		a.REJ(decode.RejectInvalidServiceID)
	}
}

func reassign(c *cluster, size int) {
	const radix, mostHosts = 36, 40_000
	n := min(max(size/25, 3), mostHosts)
	c.addHosts(n)
	routes, switches := make([]decode.Route, n), map[string]bool{}
	for i, host := range c.hosts {
		routes[i] = decode.Route{1, byte(2 + i/radix/radix), byte(2 + i/radix%radix), byte(2 + i%radix)}
		for hops := 1; hops < len(routes[i]); hops++ {
			if route := routes[i][:hops]; !switches[string(route)] {
				sw := c.Port(decode.MaxUnicastLID-decode.LID(len(switches)), guid(1_000_000+len(switches)))
				sw.Type, switches[string(route)] = decode.NodeSwitch, true
				c.sm.Discover(sw, route)
			}
		}
		c.sm.Discover(host, routes[i])
		c.flush()
	}
	c.Wait(time.Minute)
	for i, place := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
		c.sm.Assign(c.hosts[i], routes[i], decode.LID(2+place))
		c.flush()
	}
	var attempts []*scenario.Attempt
	for i, host := range c.hosts {
		for _, peer := range []int{(i + 1) % n, (i + 2) % n} {
			attempts = append(attempts, host.Dial(c.hosts[peer].At(decode.LID(2+peer)), port))
		}
	}
	for range 3 {
		c.Wait(4 * time.Second)
		for _, a := range attempts {
			a.REQ()
			c.flush()
		}
	}
}
