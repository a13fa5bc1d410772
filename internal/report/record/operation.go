package record

import (
	"io"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/pcaps"
)

// node is a port wherever a record names one.
type node struct {
	Name string       `json:"name"`
	GUID *decode.GUID `json:"guid"`
	LID  *decode.LID  `json:"lid"`
}

func newNode(e *flow.Endpoint) node {
	n := node{Name: e.Name, GUID: nonZero(e.GUID)}
	if e.LID.IsUnicast() {
		n.LID = new(e.LID)
	}
	return n
}

type socket struct {
	node
	Port uint8 `json:"port"`
}

func newSocket(s flow.Socket) *socket {
	if !s.Known() {
		return nil
	}
	return &socket{newNode(&s.Endpoint), s.Number}
}

type portCounters struct {
	socket
	Peer       *socket           `json:"peer"`
	Readings   int               `json:"readings"`
	FirstFrame pcaps.FrameNumber `json:"first_frame"`
	LastFrame  pcaps.FrameNumber `json:"last_frame"`
	Faulty     bool              `json:"faulty"`
	Values     []counter         `json:"values"`
}

type counter struct {
	Counter   string  `json:"counter"`
	First     uint64  `json:"first"`
	Last      uint64  `json:"last"`
	Rise      uint64  `json:"rise"`
	Rate      float64 `json:"rate_per_s"`
	Saturated bool    `json:"saturated"`
	Verdict   string  `json:"verdict"`
}

func newPortCounters(c *flow.PortCounters) portCounters {
	values := convert(c.Counters, func(h *flow.CounterHistory) counter {
		return counter{h.Counter.String(), h.First, h.Last, h.Rise, h.Rate(), h.Saturated, report.CounterVerdict(c, *h)}
	})
	return portCounters{socket{newNode(&c.Socket.Endpoint), c.Socket.Number}, newSocket(c.Peer), c.Readings, c.First.Frame, c.Last.Frame, c.Faulty(), values}
}

type partition struct {
	PKey    string `json:"pkey"`
	Full    []node `json:"full"`
	Limited []node `json:"limited"`
}

func newPartition(p *flow.Partition) partition {
	return partition{p.PKey.String(), convert(p.Full, newNode), convert(p.Limited, newNode)}
}

type group struct {
	MGID    string     `json:"mgid"`
	MLID    decode.LID `json:"mlid"`
	PKey    string     `json:"pkey"`
	MTU     int        `json:"mtu"`
	Rate    float64    `json:"rate_gbps"`
	Members []node     `json:"members"`
}

func newGroup(g *flow.Group) group {
	return group{g.MGID.String(), g.MLID, g.PKey.Partition().String(), g.MTU.Bytes(), g.Rate.Gbps(), convert(g.Members, newNode)}
}

type sweep struct {
	FirstFrame pcaps.FrameNumber `json:"first_frame"`
	LastFrame  pcaps.FrameNumber `json:"last_frame"`
	At         Seconds           `json:"at_s"`
	Duration   Seconds           `json:"duration_s"`
	Kind       flow.SweepKind    `json:"kind"`
	Requests   int               `json:"requests"`
	Sets       int               `json:"sets"`
	Trigger    *flow.Trigger     `json:"trigger"`
	Trap       *sweepTrap        `json:"trap"`
	Waits      []wait            `json:"waits"`
}

type sweepTrap struct {
	node
	Number uint16            `json:"number"`
	Frame  pcaps.FrameNumber `json:"frame"`
}

type wait struct {
	node
	Route *string           `json:"route"`
	Frame pcaps.FrameNumber `json:"frame"`
	For   Seconds           `json:"waited_s"`
}

func newSweep(s *flow.Sweep) sweep {
	out := sweep{s.First.Frame, s.Last.Frame, Seconds(s.First.At), Seconds(s.Duration()), s.Kind, s.Requests, s.Sets, nonZero(s.Trigger), nil, nil}
	out.Waits = convert(s.Waits, func(w *flow.Wait) wait {
		return wait{newNode(&w.Node), nonZero(w.Node.Route), w.First.Frame, Seconds(w.For)}
	})
	if s.Trap.Seen() {
		out.Trap = &sweepTrap{newNode(&s.Trap.From), uint16(s.Trap.Number), s.Trap.Frame}
	}
	return out
}

type requester struct {
	node
	Requests int      `json:"requests"`
	Retries  int      `json:"retries"`
	Answered int      `json:"answered"`
	Bytes    uint64   `json:"bytes"`
	Mean     *Seconds `json:"mean_latency_s"`
	Slowest  *Seconds `json:"max_latency_s"`
}

func newRequester(r *flow.SAClient) requester {
	out := requester{node: newNode(&r.Endpoint), Requests: r.Requests, Retries: r.Retries, Answered: r.Answered, Bytes: r.Bytes}
	if r.Answered > 0 {
		out.Mean, out.Slowest = new(Seconds(r.Latency())), new(Seconds(r.Slowest))
	}
	return out
}

// operationCSV starts one of the tables of a fabric in operation, with a row for each counter or member.
func (f Fabric) operationCSV(w io.Writer, part report.Part) (c *CSVWriter) {
	switch part {
	case report.Counters:
		c = NewCSVWriter(w, "guid", "name", "lid", "port", "peer_guid", "peer_name", "peer_port", "readings", "counter", "first", "last", "rise", "rate_per_s", "verdict")
		for _, p := range f.Counters {
			port := []any{optional(p.GUID), p.Name, optional(p.LID), p.Port, "", "", "", p.Readings}
			if p.Peer != nil {
				port[4], port[5], port[6] = optional(p.Peer.GUID), p.Peer.Name, p.Peer.Port
			}
			for _, v := range p.Values {
				c.addValues(append(port, v.Counter, v.First, v.Last, v.Rise, v.Rate, v.Verdict)...)
			}
			if len(p.Values) == 0 {
				c.addValues(append(port, "", "", "", "", "", "")...)
			}
		}
	case report.Partitions:
		c = NewCSVWriter(w, "pkey", "membership", "guid", "name", "lid")
		for _, p := range f.Partitions {
			for _, m := range p.Full {
				c.addValues(p.PKey, "full", optional(m.GUID), m.Name, optional(m.LID))
			}
			for _, m := range p.Limited {
				c.addValues(p.PKey, "limited", optional(m.GUID), m.Name, optional(m.LID))
			}
		}
	case report.Groups:
		c = NewCSVWriter(w, "mgid", "mlid", "pkey", "mtu", "rate_gbps", "guid", "name", "lid")
		for _, g := range f.Groups {
			if len(g.Members) == 0 {
				g.Members = []node{{}}
			}
			for _, m := range g.Members {
				c.addValues(g.MGID, g.MLID, g.PKey, g.MTU, g.Rate, optional(m.GUID), m.Name, optional(m.LID))
			}
		}
	case report.Sweeps:
		c = NewCSVWriter(w, "first_frame", "last_frame", "at_s", "duration_s", "kind", "requests", "sets", "trigger", "waited_guid", "waited_name", "waited_s")
		for _, s := range f.Sweeps {
			var longest wait
			if len(s.Waits) > 0 {
				longest = s.Waits[0]
			}
			c.addValues(s.FirstFrame, s.LastFrame, s.At, s.Duration, s.Kind, s.Requests, s.Sets, optional(s.Trigger), optional(longest.GUID), longest.Name, longest.For)
		}
	default:
		c = NewCSVWriter(w, "guid", "name", "lid", "requests", "retries", "answered", "bytes", "mean_latency_s", "max_latency_s")
		for _, r := range f.Requesters {
			c.addValues(optional(r.GUID), r.Name, optional(r.LID), r.Requests, r.Retries, r.Answered, r.Bytes, optional(r.Mean), optional(r.Slowest))
		}
	}
	return c
}
