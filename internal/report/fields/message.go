package fields

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/gopacket"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report"
	"github.com/madcap/madcap/internal/text"
	"github.com/madcap/madcap/internal/ulp"
)

// Message says what a packet is.
type Message struct {
	// Name is short, such as "REJ" or "SA Get(PathRecord)".
	Name string
	// Segment is its part in a transfer, such as "DATA 1 FIRST", if it has one.
	Segment string
	// Detail is what it says, such as "reason 8, invalid service ID".
	Detail string
}

func (m Message) String() string {
	words := strings.TrimSpace(m.Name + " " + m.Segment)
	if m.Detail != "" {
		words += ": " + m.Detail
	}
	return words
}

// Describe says what any frame is.
func Describe(p *decode.Packet) Message {
	switch p.Content {
	case decode.ContentUndecoded:
		return Message{Name: "not decoded", Detail: p.Label}
	case decode.ContentOther:
		return Message{Name: "not RDMA", Detail: cmp.Or(neighborWords(p), p.Label)}
	case decode.ContentData:
		return describeData(p)
	}
	mad := &p.MAD
	m := Message{Name: mad.Name()}
	body, err := mad.Body()
	if err != nil {
		body = body[:len(body)-1]
	}
	var details []string
	var mask decode.ComponentMask
	for _, layer := range body {
		switch layer := layer.(type) {
		case *decode.RMPP:
			m.Segment = Segment(layer)
			if layer.Active && layer.Status != 0 {
				details = append(details, fmt.Sprintf("status %d, %v", uint8(layer.Status), layer.Status))
			}
			if mad.Class == decode.ClassSA && mad.Status == 0 && holdsNoRecord(layer) {
				m.Detail = "an empty table"
				return m
			}
		case *decode.SA:
			mask = layer.ComponentMask
		default:
			if words := detail(mad, mask, layer); words != "" && mad.Status == 0 && !p.KeysInDoubt() {
				details = append(details, words)
			}
		}
	}
	if mad.Status != 0 {
		details = append(details, mad.Status.Describe(mad.Class))
	}
	if p.Cut {
		details = append(details, "cut by the snap length")
	} else if err != nil {
		details = append(details, "too short")
	}
	m.Detail = strings.Join(details, ", ")
	return m
}

func neighborWords(p *decode.Packet) string {
	switch n, ok := p.Neighbor(); {
	case !ok:
		return ""
	case n.Kind == decode.NeighborRequest:
		return fmt.Sprintf("%s, %v asks who has %v", p.Label, n.SenderIP, n.TargetIP)
	case n.Sender == decode.HardwareAddress{}:
		return fmt.Sprintf("%s, %v answers", p.Label, n.SenderIP)
	default:
		return fmt.Sprintf("%s, %v is at %v", p.Label, n.SenderIP, n.Sender)
	}
}

func holdsNoRecord(h *decode.RMPP) bool {
	saHeader := uint32(decode.ClassSA.DataOffset() - decode.RMPPPayloadOffset)
	return h.Active && h.Type == decode.RMPPData && h.First && h.Last && h.LengthOrWindow == saHeader
}

func describeData(p *decode.Packet) Message {
	m := Message{Name: p.BTH.Opcode.String(), Detail: fmt.Sprintf("QP %v, PSN %d", p.BTH.DestQP, p.BTH.PSN)}
	switch header := extendedHeader(p).(type) {
	case *decode.AETH:
		if header.Syndrome.IsNAK() || header.Syndrome.IsRNR() {
			m.Name = header.Syndrome.String()
		}
	case *decode.RETH:
		m.Detail += ", " + text.Count(header.Length, "byte")
	}
	return m
}

// IsNAK reports whether a data packet refuses a request.
func IsNAK(p *decode.Packet) bool {
	var aeth decode.AETH
	return p.BTH.Opcode.AsRC() == decode.OpAcknowledge && aeth.DecodeFromBytes(p.Payload, gopacket.NilDecodeFeedback) == nil &&
		(aeth.Syndrome.IsNAK() || aeth.Syndrome.IsRNR())
}

// Segment names the part that a packet has in a transfer, if it has one.
func Segment(h *decode.RMPP) string {
	switch {
	case !h.Active:
		return ""
	case h.Type == decode.RMPPAck:
		return fmt.Sprintf("ACK %d, window to %d", h.Segment, h.LengthOrWindow)
	case h.Type != decode.RMPPData:
		return h.Type.String()
	}
	words := fmt.Sprint("DATA ", h.Segment)
	if h.First {
		words += " FIRST"
	}
	if h.Last {
		words += " LAST"
	}
	return words
}

func detail(mad *decode.MAD, mask decode.ComponentMask, layer decode.Layer) string {
	switch {
	case mad.Class == decode.ClassCM:
		return cmDetail(layer)
	case mad.Class == decode.ClassSA && !mad.Method.IsResponse() && mad.Attribute > decode.AttrInformInfo:
		return queryDetail(mask, layer)
	case mad.Method == decode.MethodGet:
		return subject(mad, layer)
	case mad.Method == decode.MethodReportResp:
		return ""
	}
	about, words := subject(mad, layer), attributeDetail(mad, layer)
	if about != "" && words != "" {
		about += ", "
	}
	return about + words
}

// subject says which port or block of its node an attribute is about.
func subject(mad *decode.MAD, layer decode.Layer) string {
	switch l := layer.(type) {
	case *decode.PortInfo, *decode.MlnxExtendedPortInfo:
		return fmt.Sprint("port ", uint8(mad.Modifier))
	case *decode.PKeyTable:
		port, block := decode.PKeyBlock(mad.Modifier)
		return fmt.Sprintf("port %d, block %d", port, block)
	case *decode.LinearForwardingTable:
		first := int(uint16(mad.Modifier)) * len(l.Ports)
		return fmt.Sprintf("LIDs %d-%d", first, first+len(l.Ports)-1)
	case *decode.PortCounters:
		return selectedPort(l.PortSelect)
	case *decode.PortCountersExtended:
		return selectedPort(l.PortSelect)
	case *decode.PortRcvErrorDetails:
		return selectedPort(l.PortSelect)
	case *decode.PortXmitDiscardDetails:
		return selectedPort(l.PortSelect)
	}
	return ""
}

func selectedPort(port uint8) string {
	if port == decode.AllPorts {
		return "all ports"
	}
	return fmt.Sprint("port ", port)
}

func cmDetail(layer decode.Layer) string {
	switch l := layer.(type) {
	case *decode.REQ:
		return fmt.Sprintf("QPN %v to %s", l.QPN, service(l.ServiceID, l))
	case *decode.REP:
		return fmt.Sprint("QPN ", l.QPN)
	case *decode.REJ:
		return fmt.Sprintf("reason %d, %v", uint16(l.Reason), l.Reason)
	case *decode.MRA:
		return fmt.Sprintf("wait up to %s more for the answer to the %v", text.Duration(l.ServiceTimeout.Duration()), l.Answered)
	case *decode.SIDRREQ:
		return service(l.ServiceID, l)
	case *decode.SIDRREP:
		if l.Status != 0 {
			return fmt.Sprintf("status %d, %v", uint8(l.Status), l.Status)
		}
		return fmt.Sprint("QPN ", l.QPN)
	case *decode.LAP:
		return fmt.Sprintf("alternate path from LID %d to LID %d", l.Path.LocalLID, l.Path.RemoteLID)
	case *decode.APR:
		return l.Status.String()
	}
	return ""
}

func service(id decode.ServiceID, request decode.Layer) string {
	upper := ulp.Request{Service: id, Data: request.LayerPayload()}
	var header decode.IPHeader
	if request.NextLayerType() == decode.LayerTypeIPHeader && header.DecodeFromBytes(upper.Data, gopacket.NilDecodeFeedback) == nil {
		upper.Data, upper.ViaRDMACM = header.LayerPayload(), true
	}
	return ulp.Service(upper)
}

// queryDetail gives the fields that a request to the SA selects.
func queryDetail(mask decode.ComponentMask, layer decode.Layer) string {
	var parts []string
	add := func(component decode.ComponentMask, format string, value any) {
		if mask.Has(component) {
			parts = append(parts, fmt.Sprintf(format, value))
		}
	}
	switch l := layer.(type) {
	case *decode.PathRecord:
		add(decode.PathSLID, "from LID %d", l.SLID)
		add(decode.PathSGID, "from %v", l.SGID)
		add(decode.PathDLID, "to LID %s", report.LID(l.DLID))
		add(decode.PathDGID, "to %v", l.DGID)
	case *decode.NodeRecord:
		add(decode.NodeRecordLID, "for LID %d", l.LID)
	case *decode.PortInfoRecord:
		add(decode.NodeRecordLID, "for LID %d", l.LID)
	case *decode.MCMemberRecord:
		if l.MGID.IsMulticast() {
			return fmt.Sprint("group ", l.MGID)
		}
	}
	return strings.Join(parts, " ")
}

func attributeDetail(mad *decode.MAD, layer decode.Layer) string {
	switch l := layer.(type) {
	case *decode.Notice:
		return l.String()
	case *decode.InformInfo:
		return l.String()
	case *decode.NodeInfo:
		return fmt.Sprintf("%v, port GUID %v", l.Type, l.PortGUID)
	case *decode.NodeDescription:
		return text.Printable(string(l.Text))
	case *decode.PortInfo:
		var parts []string
		if l.LID != 0 {
			parts = append(parts, fmt.Sprint("LID ", l.LID))
		}
		if l.State != 0 {
			parts = append(parts, l.State.String())
		}
		return strings.Join(parts, ", ")
	case *decode.PKeyTable:
		return "P_Keys " + Words("", l.Keys, false)
	case *decode.LinearForwardingTable:
		return text.Count(len(routes(l, 0)), "route")
	case *decode.PortCounters:
		if mad.Method.IsResponse() {
			return errorCounts(l)
		}
	case *decode.ServiceRecord:
		return fmt.Sprintf("service %s at %v", text.Printable(string(l.Name)), l.GID)
	case *decode.SMInfo:
		return fmt.Sprintf("%v, priority %d, GUID %v", l.State, l.Priority, l.GUID)
	case *decode.NodeRecord:
		return fmt.Sprintf("LID %d is %s", l.LID, text.Printable(string(l.Description.Text)))
	case *decode.PathRecord:
		return fmt.Sprintf("from LID %d to LID %s (%v)", l.SLID, report.LID(l.DLID), l.DGID)
	case *decode.MCMemberRecord:
		return fmt.Sprintf("group %v, MLID %#x", l.MGID, uint16(l.MLID))
	}
	return ""
}

// errorCounts gives the counters that are not zero, those of traffic excepted.
func errorCounts(counters *decode.PortCounters) string {
	var parts []string
	for f := range decode.Fields(counters) {
		value := fmt.Sprint(f.Value(counters))
		if value != "0" && !strings.Contains(f.Name, "Select") && !strings.HasSuffix(f.Name, "Data") && !strings.HasSuffix(f.Name, "Packets") {
			parts = append(parts, f.Name+" "+value)
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no errors")
}

// Line says in one line who sent a frame to whom, what it is, and which flows it belongs to.
func Line(step *flow.Step) string {
	line := Describe(step.Packet).String()
	if content := step.Packet.Content; content == decode.ContentMAD || content == decode.ContentData {
		line = step.Src.String() + " -> " + step.Dst.String() + "  " + line
	}
	var tags []string
	for _, m := range step.Flows {
		tags = append(tags, m.ID.String())
	}
	if IsRepeat(step) {
		tags = append(tags, "resent")
	}
	if step.Copy {
		tags = append(tags, "a copy made by the capture")
	}
	if tags != nil {
		line += "  [" + strings.Join(tags, ", ") + "]"
	}
	return line
}

// IsRepeat reports whether a frame is a retransmission in any of its flows.
func IsRepeat(step *flow.Step) bool {
	return slices.ContainsFunc(step.Flows, func(m flow.Membership) bool { return m.Repeat })
}
