package decode

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/google/gopacket"
)

// Attribute says what a MAD is about. From 0x10 on its meaning depends on the class.
type Attribute uint16

// The attributes of every class.
const (
	AttrClassPortInfo Attribute = 0x01
	AttrNotice        Attribute = 0x02
	AttrInformInfo    Attribute = 0x03
)

// The attributes of subnet management that have a layer.
const (
	AttrNodeDescription          Attribute = 0x10
	AttrNodeInfo                 Attribute = 0x11
	AttrSwitchInfo               Attribute = 0x12
	AttrGUIDInfo                 Attribute = 0x14
	AttrPortInfo                 Attribute = 0x15
	AttrPKeyTable                Attribute = 0x16
	AttrSLtoVLTable              Attribute = 0x17
	AttrVLArbitrationTable       Attribute = 0x18
	AttrLinearForwardingTable    Attribute = 0x19
	AttrMulticastForwardingTable Attribute = 0x1b
	AttrSMInfo                   Attribute = 0x20
	AttrMlnxExtendedPortInfo     Attribute = 0xff90
)

// The SA records that have a layer.
const (
	AttrNodeRecord                     Attribute = 0x11
	AttrPortInfoRecord                 Attribute = 0x12
	AttrSLtoVLTableRecord              Attribute = 0x13
	AttrSwitchInfoRecord               Attribute = 0x14
	AttrLinearForwardingTableRecord    Attribute = 0x15
	AttrMulticastForwardingTableRecord Attribute = 0x17
	AttrSMInfoRecord                   Attribute = 0x18
	AttrLinkRecord                     Attribute = 0x20
	AttrGUIDInfoRecord                 Attribute = 0x30
	AttrServiceRecord                  Attribute = 0x31
	AttrPKeyTableRecord                Attribute = 0x33
	AttrPathRecord                     Attribute = 0x35
	AttrVLArbitrationTableRecord       Attribute = 0x36
	AttrMCMemberRecord                 Attribute = 0x38
	AttrMultiPathRecord                Attribute = 0x3a
	AttrServiceAssociationRecord       Attribute = 0x3b
	AttrInformInfoRecord               Attribute = 0xf3
)

// The attributes of PerfMgt that have a layer.
const (
	AttrPortCounters           Attribute = 0x12
	AttrPortRcvErrorDetails    Attribute = 0x15
	AttrPortXmitDiscardDetails Attribute = 0x16
	AttrPortCountersExtended   Attribute = 0x1d
)

// The CM messages.
const (
	AttrREQ Attribute = iota + 0x10
	AttrMRA
	AttrREJ
	AttrREP
	AttrRTU
	AttrDREQ
	AttrDREP
	AttrSIDRREQ
	AttrSIDRREP
	AttrLAP
	AttrAPR
)

func (a Attribute) row(class Class) attributeRow {
	if row, ok := classes[class].attributes[a]; ok {
		return row
	}
	return commonAttributes[a]
}

// Name returns what the attribute is called in a class.
func (a Attribute) Name(class Class) string {
	if name := a.row(class).name; name != "" {
		return name
	}
	return fmt.Sprintf("0x%04x", uint16(a))
}

// LayerType returns the layer that decodes the attribute in a class, or gopacket.LayerTypePayload.
func (a Attribute) LayerType(class Class) gopacket.LayerType {
	return cmp.Or(a.row(class).layer, gopacket.LayerTypePayload)
}

// NewLayer returns an empty layer for the attribute in a class, or nil if none decodes it.
func (a Attribute) NewLayer(class Class) Layer { return NewLayer(a.LayerType(class)) }

// ErrNoAttribute reports a MAD whose attribute has no layer, or that does not start with one, as an
// RMPP acknowledgement or a later segment does not.
var ErrNoAttribute = errors.New("MAD holds no attribute that a layer decodes")

// AttributeOf decodes the attribute or CM message of a MAD of any class, from the MAD's first byte
// on. Of an SA table it gives the first record. With [ErrTruncated] it gives what was captured, if anything.
func AttributeOf(mad []byte) (Layer, error) {
	var header MAD
	if err := header.DecodeFromBytes(mad, gopacket.NilDecodeFeedback); err != nil {
		return nil, err
	}
	body, err := header.Body()
	if headers := len(classes[header.Class].headers); len(body) > headers {
		attribute := body[headers]
		if headers+1 < len(body) {
			err = nil // the cut is in what the attribute carries
		}
		return attribute, err
	}
	return nil, cmp.Or(err, ErrNoAttribute)
}

// OperationName says what a MAD is, such as "REQ" or "SA GetTable(NodeRecord)".
func OperationName(class Class, method Method, attribute Attribute) string {
	if class == ClassCM && method == MethodSend && attribute >= AttrREQ && attribute <= AttrAPR {
		return attribute.Name(class)
	}
	return fmt.Sprintf("%v %v(%s)", class, method, attribute.Name(class))
}
