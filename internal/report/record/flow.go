package record

import (
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/madcap/madcap/decode"
	"github.com/madcap/madcap/flows/flow"
	"github.com/madcap/madcap/internal/report/flowlist"
	"github.com/madcap/madcap/internal/text"
)

// FlowEncoder encodes flows, and allocates only for what it has not met before. The zero value
// is ready. What a method returns is valid until the next call.
type FlowEncoder struct {
	object
	cells      []string
	operations map[flowlist.Operation]operationNames
	statuses   map[classStatus]string
}

type operationNames struct{ class, operation string }

type classStatus struct {
	class  decode.Class
	status decode.Status
}

// mostCached bounds each cache of names.
const mostCached = 1 << 12

var flowLinePrefix = strings.TrimSuffix(linePrefix("flow"), ",")

// Object returns a flow as a JSON object.
func (e *FlowEncoder) Object(r *flowlist.Row) []byte {
	e.b, e.members = e.b[:0], e.members[:0]
	e.flow(r)
	e.b[0] = '{'
	return e.b
}

// Line returns a flow as a line of NDJSON.
func (e *FlowEncoder) Line(r *flowlist.Row) []byte {
	e.b, e.members = append(e.b[:0], flowLinePrefix...), e.members[:0]
	e.flow(r)
	e.b = append(e.b, '\n')
	return e.b
}

// FlowColumns lists every key of a flow, as the columns of its CSV.
var FlowColumns = strings.Fields(`id kind outcome transport first_frame last_frame time at_s duration_s src dst
	retransmissions rules src_name src_lid src_ip src_guid src_port src_qpn src_comm_id
	dst_name dst_lid dst_ip dst_guid dst_port dst_qpn dst_comm_id
	service service_id setup_s lifetime_s ended_by reject_reason sidr_status reject_text last_rc_event
	class operation tid modifier status status_text latency_s subject bytes sha256 records
	interface process pid gave_up_s`)

// Cells returns the values of a flow's JSON object, in the order of FlowColumns.
func (e *FlowEncoder) Cells(r *flowlist.Row) []string {
	e.track = true
	object := string(e.Object(r))
	e.cells = append(e.cells[:0], make([]string, len(FlowColumns))...)
	end := len(object) - len("}")
	for _, m := range slices.Backward(e.members) {
		e.cells[slices.Index(FlowColumns, m.key)], end = cell(object[m.at:end]), m.keyAt
	}
	return e.cells
}

var listPunctuation = strings.NewReplacer("[", "", "]", "", `"`, "", ",", " ")

func cell(value string) string {
	switch {
	case value == "null":
		return ""
	case value[0] == '[':
		return listPunctuation.Replace(value)
	case strings.Contains(value, `\`):
		var unquoted string
		_ = json.Unmarshal([]byte(value), &unquoted) // this file wrote it
		return unquoted
	}
	return strings.Trim(value, `"`)
}

func (e *FlowEncoder) flow(r *flowlist.Row) {
	e.key("id").quoted(strconv.AppendUint(append(append(e.open(), r.ID.Kind...), '-'), uint64(r.ID.Frame), 10))
	e.key("kind").word(string(r.ID.Kind))
	e.key("outcome").word(string(r.Outcome))
	e.key("transport").word(r.Transport.String())
	e.key("first_frame").number(uint64(r.ID.Frame))
	e.key("last_frame").number(uint64(r.LastFrame))
	e.key("time").quoted(time.Unix(0, r.StartNano).UTC().AppendFormat(e.open(), time.RFC3339Nano))
	e.key("at_s").seconds(r.At)
	e.key("duration_s").seconds(max(0, r.Duration))
	e.endpoint(&srcKeys, r.Src)
	e.endpoint(&dstKeys, r.Dst)
	e.key("retransmissions").number(uint64(r.Retransmissions))
	e.key("rules")
	e.b = append(e.b, '[')
	for i, rule := range r.Rules {
		if i > 0 {
			e.b = append(e.b, ',')
		}
		e.word(rule)
	}
	e.b = append(e.b, ']')
	switch {
	case r.Connection != nil:
		e.connection(r.ID.Kind, r.Connection)
	case r.Transfer != nil:
		e.operation(r)
		e.transfer(r.Transfer)
	case r.Exchange != nil:
		e.operation(r)
		e.exchange(r.Operation.Class, r.Exchange)
	}
	if r.Local != nil {
		e.local(r.Local)
	}
	e.b = append(e.b, '}')
}

func (e *FlowEncoder) local(l *flow.Local) {
	e.key("interface").text(text.Printable(l.Interface))
	if l.PID != 0 {
		e.key("process").text(text.Printable(l.Process))
		e.key("pid").number(uint64(l.PID))
	}
	if l.GaveUp.Seen() {
		e.key("gave_up_s").seconds(l.GaveUp.At)
	}
}

type endpointKeys struct{ address, name, lid, ip, guid, port, qpn, commID string }

var (
	srcKeys = endpointKeys{"src", "src_name", "src_lid", "src_ip", "src_guid", "src_port", "src_qpn", "src_comm_id"}
	dstKeys = endpointKeys{"dst", "dst_name", "dst_lid", "dst_ip", "dst_guid", "dst_port", "dst_qpn", "dst_comm_id"}
)

func (e *FlowEncoder) endpoint(keys *endpointKeys, end *flow.Endpoint) {
	e.key(keys.address).quoted(end.AppendAddress(e.open()))
	if end.Name != "" {
		e.key(keys.name).text(end.Name)
	}
	if end.LID != 0 && end.LID != decode.PermissiveLID {
		e.key(keys.lid).number(uint64(end.LID))
	}
	if end.IP.IsValid() {
		e.key(keys.ip).quoted(end.IP.AppendTo(e.open()))
	}
	if end.GUID != 0 {
		e.key(keys.guid).hex64(uint64(end.GUID))
	}
}

func (e *FlowEncoder) connection(kind flow.Kind, c *flowlist.Connection) {
	for side, keys := range [...]*endpointKeys{&srcKeys, &dstKeys} {
		if c.Ports[side] != 0 {
			e.key(keys.port).number(uint64(c.Ports[side]))
		}
		if c.QPNs[side] != 0 {
			e.key(keys.qpn).number(uint64(c.QPNs[side]))
		}
		if c.CommIDs[side] != 0 {
			e.key(keys.commID).number(uint64(c.CommIDs[side]))
		}
	}
	if c.Requested {
		e.key("service").text(c.Service)
		e.key("service_id").hex64(uint64(c.ServiceID))
	}
	e.key("setup_s").seconds(c.Setup)
	reason := int64(flowlist.Unknown)
	if c.ReasonText != "" {
		reason = int64(c.Reason)
		e.key("reject_text").word(c.ReasonText)
	}
	if kind == flow.SIDR {
		e.key("sidr_status").count(reason)
		return
	}
	e.key("reject_reason").count(reason)
	e.key("lifetime_s").seconds(c.Lifetime)
	if c.Ended {
		e.key("ended_by").word(c.EndedBy.String())
	}
	if c.RCEvent != "" {
		e.key("last_rc_event").text(c.RCEvent)
	}
}

func (e *FlowEncoder) operation(r *flowlist.Row) {
	names := cached(&e.operations, r.Operation, func(o flowlist.Operation) operationNames {
		return operationNames{o.Class.String(), o.String()}
	})
	e.key("class").word(names.class)
	e.key("operation").word(names.operation)
	e.key("tid").hex64(uint64(r.TID))
}

func (e *FlowEncoder) exchange(class decode.Class, x *flowlist.Exchange) {
	e.key("modifier").number(uint64(x.Modifier))
	if e.key("status"); x.Answered {
		e.number(uint64(x.Status))
	} else {
		e.null()
	}
	if x.Status != 0 {
		e.key("status_text").word(cached(&e.statuses, classStatus{class, x.Status}, func(s classStatus) string {
			return s.status.Describe(s.class)
		}))
	}
	e.key("latency_s").seconds(x.Latency)
	if x.Subject != "" {
		e.key("subject").text(x.Subject)
	}
}

func (e *FlowEncoder) transfer(t *flowlist.Transfer) {
	e.key("bytes").count(t.Bytes)
	if e.key("sha256"); t.Bytes == flowlist.Unknown {
		e.null()
	} else {
		e.quoted(hex.AppendEncode(e.open(), t.SHA256[:]))
	}
	e.key("records").count(int64(t.Records))
}

func cached[K comparable, V any](cache *map[K]V, key K, compute func(K) V) V {
	value, known := (*cache)[key]
	if !known {
		if *cache == nil || len(*cache) == mostCached {
			*cache = make(map[K]V)
		}
		value = compute(key)
		(*cache)[key] = value
	}
	return value
}
