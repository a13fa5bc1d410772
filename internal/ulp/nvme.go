package ulp

import (
	"encoding/binary"
	"fmt"

	"github.com/madcap/madcap/flows/flow"
)

// nvme is NVMe over Fabrics, after Linux's include/linux/nvme-rdma.h.
var nvme = protocol{
	name: "NVMe-oF", port: 4420, kernel: true,
	listen:    "check that the target has an rdma port with that address and a subsystem linked to it: see /sys/kernel/config/nvmet/ports, or SPDK's listeners",
	recognize: looksLikeNVMe, request: nvmeRequestFields, reply: nvmeReplyFields, refusal: nvmeRefusal,
}

const nvmeRequestLen = 10

type nvmeRequest struct {
	format, queue, controller uint16
	receiveSize, sendSize     int
}

func readNVMeRequest(data []byte) (q nvmeRequest, ok bool) {
	if len(data) < nvmeRequestLen {
		return q, false
	}
	le := binary.LittleEndian
	return nvmeRequest{
		format: le.Uint16(data), queue: le.Uint16(data[2:]), controller: le.Uint16(data[8:]),
		receiveSize: int(le.Uint16(data[4:])), sendSize: int(le.Uint16(data[6:])) + 1,
	}, true
}

// looksLikeNVMe knows a host on another port by its two queues of one size, stated in two ways.
func looksLikeNVMe(r Request) bool {
	const smallestQueue = 16
	q, ok := readNVMeRequest(r.Data)
	return ok && r.ViaRDMACM && q.format == 0 && q.sendSize == q.receiveSize && q.sendSize >= smallestQueue &&
		allZero(r.Data[nvmeRequestLen:])
}

func (q nvmeRequest) queueName() string {
	if q.queue == 0 {
		return "admin queue"
	}
	return fmt.Sprintf("I/O queue %d", q.queue)
}

func nvmeRequestFields(r Request) []Field {
	q, ok := readNVMeRequest(r.Data)
	if !ok || q.format != 0 || allZero(r.Data) {
		return nil
	}
	fields := []Field{{"queue", q.queueName()}, number("host receive queue size", q.receiveSize), number("host send queue size", q.sendSize)}
	if q.controller != 0 {
		fields = append(fields, number("controller ID", q.controller))
	}
	return fields
}

func nvmeReplyFields(data []byte) []Field {
	if len(data) < 4 || !allZero(data[:2]) || allZero(data[2:4]) {
		return nil
	}
	return []Field{number("controller receive queue size", binary.LittleEndian.Uint16(data[2:]))}
}

const (
	nvmeBadLength = iota + 1
	nvmeBadFormat
	nvmeBadQueue
	nvmeBadSendSize
	nvmeBadReceiveSize
	nvmeNoResources
	nvmeBadIRD
	nvmeBadORD
	nvmeBadController
)

const (
	nvmeSameProtocol = "Check that the client is an NVMe-oF host and dials the right port."
	nvmeSmallerQueue = "Connect with a smaller queue (nvme connect --queue-size), or raise the target's limit."
	nvmeAdminQueue   = "The size of the admin queue is fixed in the host's driver, and Linux's target takes at most 32 entries. Compare the versions of the host and the target."
	nvmeReadDepth    = "Compare the RDMA read depths of the two adapters (max_qp_rd_atom and max_qp_init_rd_atom in ibv_devinfo -v) with what the target needs."
)

var nvmeCauses = map[uint16]cause{
	nvmeBadLength:      {"invalid private data length", nvmeSameProtocol},
	nvmeBadFormat:      {"invalid record format", nvmeSameProtocol},
	nvmeBadQueue:       {"invalid queue ID", "Connect with fewer queues (nvme connect --nr-io-queues)."},
	nvmeBadSendSize:    {"invalid host send queue size", nvmeSmallerQueue},
	nvmeBadReceiveSize: {"invalid host receive queue size", nvmeSmallerQueue},
	nvmeNoResources:    {"no resources", "Read the target's log: it could not set up the queue. Fewer or smaller queues may fit."},
	nvmeBadIRD:         {"invalid IRD", nvmeReadDepth},
	nvmeBadORD:         {"invalid ORD", nvmeReadDepth},
	nvmeBadController:  {"invalid controller ID", "The target does not know this controller. Disconnect the host and connect again."},
}

func nvmeRefusal(r Request, data []byte) Refusal {
	if len(data) < 4 || !allZero(data[:2]) {
		return Refusal{}
	}
	status := binary.LittleEndian.Uint16(data[2:])
	why, known := nvmeCauses[status]
	if !known {
		return Refusal{}
	}
	what, asked := "connection", ""
	if q, ok := readNVMeRequest(r.Data); ok {
		if q.format == 0 && !allZero(r.Data) {
			what = q.queueName()
		}
		if q.queue == 0 && why.advice == nvmeSmallerQueue {
			why.advice = nvmeAdminQueue
		}
		asked = map[uint16]string{
			nvmeBadFormat:      fmt.Sprint("format ", q.format),
			nvmeBadSendSize:    fmt.Sprint(q.sendSize, " entries"),
			nvmeBadReceiveSize: fmt.Sprint(q.receiveSize, " entries"),
			nvmeBadController:  fmt.Sprint("controller ", q.controller),
		}[status]
	}
	switch status {
	case nvmeBadIRD:
		asked = fmt.Sprint("responder resources ", r.ResponderResources)
	case nvmeBadORD:
		asked = fmt.Sprint("initiator depth ", r.InitiatorDepth)
	}
	words := fmt.Sprintf("NVMe-oF %s refused: %s", what, why.words)
	if asked != "" {
		words += "; the REQ asked for " + asked
	}
	return Refusal{Words: words, Advice: why.advice, Known: true}
}

// IsNVMeAdminQueue reports whether a REQ is for the admin queue of an NVMe-oF controller.
func IsNVMeAdminQueue(req *flow.Request) bool {
	data := req.ConsumerData()
	if len(data) < 4 || binary.LittleEndian.Uint16(data[2:]) != 0 {
		return false
	}
	return identify(Request{Service: req.ServiceID, Data: data, ViaRDMACM: req.HasIPHeader}) == &nvme
}
