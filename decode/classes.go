package decode

import "github.com/google/gopacket"

// classRow is all that this package knows of a management class.
type classRow struct {
	name string // empty for a vendor's class
	// headers follow the MAD header in this order.
	headers []gopacket.LayerType
	// dataAt is where in the MAD the attribute starts, and dataLen how much room it has if not all the rest.
	dataAt, dataLen int
	attributes      attributeRows
}

// attributeRow names an attribute. Its layer is zero if none decodes it.
type attributeRow struct {
	name  string
	layer gopacket.LayerType
}

type attributeRows map[Attribute]attributeRow

// classes is indexed by Class. The offsets are those of Linux's ib_mad.h and of libibmad's mad.h.
var classes = func() [256]classRow {
	type headers = []gopacket.LayerType
	rows := [256]classRow{
		ClassSubnet:         {name: "SMP", headers: headers{LayerTypeSMP}, dataAt: 64, dataLen: smpDataLen, attributes: subnetAttributes},
		ClassSubnetDirected: {name: "SMP", headers: headers{LayerTypeDirectedSMP}, dataAt: 64, dataLen: smpDataLen, attributes: subnetAttributes},
		ClassSA:             {name: "SA", headers: headers{LayerTypeRMPP, LayerTypeSA}, dataAt: 56, attributes: saAttributes},
		ClassPerf:           {name: "PerfMgt", dataAt: 64, attributes: perfAttributes},
		ClassBaseboard:      {name: "Baseboard", dataAt: 64},
		ClassDevice:         {name: "DevMgt", headers: headers{LayerTypeRMPP}, dataAt: 64},
		ClassCM:             {name: "CM", dataAt: 24, attributes: cmAttributes},
		ClassSNMP:           {name: "SNMP", dataAt: 64},
		ClassDeviceAdmin:    {name: "DevAdm", headers: headers{LayerTypeRMPP}, dataAt: 64},
		ClassBoot:           {name: "Boot"},
		ClassBIS:            {name: "BIS", headers: headers{LayerTypeRMPP}, dataAt: 64},
		ClassCongestion:     {name: "Congestion", dataAt: 64},
	}
	for c := firstOUIClass; c <= lastOUIClass; c++ {
		rows[c] = classRow{headers: headers{LayerTypeRMPP, LayerTypeVendor}, dataAt: 40}
	}
	return rows
}()

// commonAttributes holds for a class that has no row of its own for them.
var commonAttributes = attributeRows{
	AttrClassPortInfo: {name: "ClassPortInfo"},
	AttrNotice:        {name: "Notice"},
	AttrInformInfo:    {name: "InformInfo"},
}

var subnetAttributes = attributeRows{
	AttrNotice:          {"Notice", LayerTypeNotice},
	AttrNodeDescription: {"NodeDescription", LayerTypeNodeDescription},
	AttrNodeInfo:        {"NodeInfo", LayerTypeNodeInfo},
	AttrSwitchInfo:      {"SwitchInfo", LayerTypeSwitchInfo},
	0x14:                {name: "GUIDInfo"},
	AttrPortInfo:        {"PortInfo", LayerTypePortInfo},
	0x16:                {name: "P_KeyTable"},
	0x17:                {name: "SLtoVLTable"},
	0x18:                {name: "VLArbitrationTable"},
	0x19:                {name: "LinearForwardingTable"},
	0x1a:                {name: "RandomForwardingTable"},
	0x1b:                {name: "MulticastForwardingTable"},
	AttrSMInfo:          {"SMInfo", LayerTypeSMInfo},
	0x30:                {name: "VendorDiag"},
	0x31:                {name: "LedInfo"},
	0xff90:              {name: "MlnxExtendedPortInfo"},
}

var saAttributes = attributeRows{
	AttrNotice:         {"Notice", LayerTypeNotice},
	AttrInformInfo:     {"InformInfo", LayerTypeInformInfo},
	AttrNodeRecord:     {"NodeRecord", LayerTypeNodeRecord},
	AttrPortInfoRecord: {"PortInfoRecord", LayerTypePortInfoRecord},
	0x13:               {name: "SLtoVLTableRecord"},
	0x14:               {name: "SwitchInfoRecord"},
	0x15:               {name: "LinearForwardingTableRecord"},
	0x16:               {name: "RandomForwardingTableRecord"},
	0x17:               {name: "MulticastForwardingTableRecord"},
	AttrSMInfoRecord:   {"SMInfoRecord", LayerTypeSMInfoRecord},
	AttrLinkRecord:     {"LinkRecord", LayerTypeLinkRecord},
	0x30:               {name: "GUIDInfoRecord"},
	0x31:               {name: "ServiceRecord"},
	0x33:               {name: "P_KeyTableRecord"},
	AttrPathRecord:     {"PathRecord", LayerTypePathRecord},
	0x36:               {name: "VLArbitrationTableRecord"},
	AttrMCMemberRecord: {"MCMemberRecord", LayerTypeMCMemberRecord},
	0x39:               {name: "TraceRecord"},
	0x3a:               {name: "MultiPathRecord"},
	0x3b:               {name: "ServiceAssociationRecord"},
	0xf3:               {name: "InformInfoRecord"},
}

var perfAttributes = attributeRows{
	0x10: {name: "PortSamplesControl"},
	0x11: {name: "PortSamplesResult"},
	0x12: {name: "PortCounters"},
	0x1d: {name: "PortCountersExtended"},
}

var cmAttributes = attributeRows{
	AttrREQ:     {"REQ", LayerTypeREQ},
	AttrMRA:     {"MRA", LayerTypeMRA},
	AttrREJ:     {"REJ", LayerTypeREJ},
	AttrREP:     {"REP", LayerTypeREP},
	AttrRTU:     {"RTU", LayerTypeRTU},
	AttrDREQ:    {"DREQ", LayerTypeDREQ},
	AttrDREP:    {"DREP", LayerTypeDREP},
	AttrSIDRREQ: {"SIDR_REQ", LayerTypeSIDRREQ},
	AttrSIDRREP: {"SIDR_REP", LayerTypeSIDRREP},
	AttrLAP:     {"LAP", LayerTypeLAP},
	AttrAPR:     {"APR", LayerTypeAPR},
}
