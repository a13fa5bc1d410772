package ulp

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// The Connect command and its data, after Linux's struct nvmf_connect_command and nvmf_connect_data.
const (
	nvmeCommandLen     = 64
	nvmeCompletionLen  = 16
	nvmeFabricsOpcode  = 0x7f
	nvmeConnectType    = 1
	nvmeConnectDataLen = 1024
	nvmeControllerAt   = 16
	nvmeQueueIDAt      = 42
	nvmeQueueSizeAt    = 44
	nvmeSubsystemAt    = 256
	nvmeHostAt         = 512
	nqnLen             = 223
)

// connectCommand is what a host asks for on a new queue.
type connectCommand struct {
	seen            bool
	id              uint16
	subsystem, host [nqnLen]byte
}

func isConnect(data []byte) bool {
	return len(data) > 4 && data[0] == nvmeFabricsOpcode && data[4] == nvmeConnectType
}

// NameBytes returns how much of a packet's data holds the names of an NVMe Connect, or 0 for any other packet.
// length is that of the data on the wire.
func NameBytes(data []byte, length int) int {
	const names = nvmeHostAt + nqnLen
	switch {
	case length < nvmeConnectDataLen:
	case isConnect(data):
		return nvmeCommandLen + names
	case length == nvmeConnectDataLen && (hasNQN(data, nvmeSubsystemAt) || hasNQN(data, nvmeHostAt)):
		return names
	}
	return 0
}

func hasNQN(data []byte, at int) bool { return len(data) >= at+4 && string(data[at:at+4]) == "nqn." }

// read takes the command, which may bring its data along, or the data alone.
func (c *connectCommand) read(data []byte) {
	if !c.seen && isConnect(data) {
		c.seen, c.id = true, binary.LittleEndian.Uint16(data[2:])
		data = data[min(len(data), nvmeCommandLen):]
	}
	copy(c.subsystem[:], data[min(len(data), nvmeSubsystemAt):])
	copy(c.host[:], data[min(len(data), nvmeHostAt):])
}

func namedNQN(what string, nqn []byte) string {
	name, _, _ := bytes.Cut(nqn, []byte{0})
	if len(name) == 0 {
		return ""
	}
	return fmt.Sprintf("%s %q", what, name)
}

// completion reads the answer to the command. Its status codes are those of Linux's include/linux/nvme.h.
func (c *connectCommand) completion(data []byte) Denial {
	const statusMask, invalidParameter = 0x7ff, 0x182
	le := binary.LittleEndian
	if !c.seen || len(data) != nvmeCompletionLen || le.Uint16(data[12:]) != c.id {
		return Denial{}
	}
	status := le.Uint16(data[14:]) >> 1
	code := status & statusMask
	if code == 0 {
		return Denial{}
	}
	why, known := connectStatuses[code]
	if code == invalidParameter {
		// The result points at the parameter: its offset, and whether that is in the data or in the command.
		if parameter, ok := connectParameters[le.Uint32(data)&0x1ffff]; ok {
			why = parameter
		}
	}
	if !known {
		why = connectCause{words: "an error", advice: "Read the target's kernel log."}
	}
	d := Denial{Reason: fmt.Sprintf("the NVMe Connect with status %#x: %s", code, why.words), Advice: why.advice}
	d.Logged = fmt.Sprintf("failed to connect queue ... ret=%d", status)
	if why.logged != "" {
		d.Logged = why.logged
	}
	d.Detail = namedNQN("subsystem", c.subsystem[:])
	if host := namedNQN("host", c.host[:]); host != "" && d.Detail != "" {
		d.Detail += " as " + host
	}
	return d
}

type connectCause struct{ words, logged, advice string }

var connectStatuses = map[uint16]connectCause{
	0x180: {"incompatible format", "Connect incompatible format", nvmeSameProtocol},
	0x181: {"the controller is busy", "Connect command failed: controller is busy or not available", "Try again, and check how many controllers the subsystem allows."},
	0x182: {"an invalid parameter", "Connect Invalid", "Read the target's kernel log, which names the parameter."},
	0x183: {"discovery must be restarted", "", "Run `nvme discover` again."},
	0x184: {
		"this host is not allowed", "Connect for subsystem ... is not allowed",
		"Add the host's NQN (/etc/nvme/hostnqn) to the subsystem's allowed_hosts on the target, or set attr_allow_any_host.",
	},
	0x191: {"authentication is required", "Connect command failed: authentication required", "Give `nvme connect` the host's --dhchap-secret."},
}

const inConnectData = 1 << 16

var connectParameters = map[uint32]connectCause{
	inConnectData | nvmeSubsystemAt: {
		"the subsystem is unknown on that port", "Connect Invalid Data Parameter, subsysnqn",
		"Compare the subsystem's NQN with what `nvme discover` lists, and check that it is linked to that port on the target.",
	},
	inConnectData | nvmeHostAt:       {"the host's NQN is invalid", "Connect Invalid Data Parameter, hostnqn", "Check /etc/nvme/hostnqn."},
	inConnectData | nvmeControllerAt: {"the controller is unknown", "Connect Invalid Data Parameter, cntlid", "The target has dropped the controller, as when its keep-alive time runs out. Read its kernel log."},
	nvmeQueueIDAt:                    {"the queue ID is invalid", "Connect Invalid SQE Parameter, qid", "Connect with fewer queues (nvme connect --nr-io-queues)."},
	nvmeQueueSizeAt:                  {"the queue size is invalid", "Connect Invalid SQE Parameter", "Connect with a smaller queue (nvme connect --queue-size)."},
}
