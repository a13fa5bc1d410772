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
		ClassPerf:           {name: "PerfMgt", headers: headers{LayerTypeClassKey}, dataAt: 64, attributes: perfAttributes},
		ClassBaseboard:      {name: "Baseboard", headers: headers{LayerTypeClassKey}, dataAt: 64, attributes: baseboardAttributes},
		ClassDevice:         {name: "DevMgt", headers: headers{LayerTypeRMPP}, dataAt: 64, attributes: deviceAttributes},
		ClassCM:             {name: "CM", dataAt: 24, attributes: cmAttributes},
		ClassSNMP:           {name: "SNMP", dataAt: 64},
		ClassDeviceAdmin:    {name: "DevAdm", headers: headers{LayerTypeRMPP}, dataAt: 64},
		ClassBoot:           {name: "Boot"},
		ClassBIS:            {name: "BIS", headers: headers{LayerTypeRMPP}, dataAt: 64},
		ClassCongestion:     {name: "Congestion", headers: headers{LayerTypeCongestion}, dataAt: 64, attributes: congestionAttributes},
	}
	for c := firstVendorClass; c <= lastVendorClass; c++ {
		rows[c] = classRow{headers: headers{LayerTypeVendorKey}, dataAt: 32}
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
	AttrNotice:                   {"Notice", LayerTypeNotice},
	AttrNodeDescription:          {"NodeDescription", LayerTypeNodeDescription},
	AttrNodeInfo:                 {"NodeInfo", LayerTypeNodeInfo},
	AttrSwitchInfo:               {"SwitchInfo", LayerTypeSwitchInfo},
	AttrGUIDInfo:                 {"GUIDInfo", LayerTypeGUIDInfo},
	AttrPortInfo:                 {"PortInfo", LayerTypePortInfo},
	AttrPKeyTable:                {"P_KeyTable", LayerTypePKeyTable},
	AttrSLtoVLTable:              {"SLtoVLTable", LayerTypeSLtoVLTable},
	AttrVLArbitrationTable:       {"VLArbitrationTable", LayerTypeVLArbitrationTable},
	AttrLinearForwardingTable:    {"LinearForwardingTable", LayerTypeLinearForwardingTable},
	0x1a:                         {name: "RandomForwardingTable"},
	AttrMulticastForwardingTable: {"MulticastForwardingTable", LayerTypeMulticastForwardingTable},
	0x1c:                         {name: "LinkSpeedWidthPairsTable"},
	0x1d:                         {name: "VendorSpecificMADsTable"},
	AttrSMInfo:                   {"SMInfo", LayerTypeSMInfo},
	0x30:                         {name: "VendorDiag"},
	0x31:                         {name: "LedInfo"},
	0x33:                         {name: "PortInfoExtended"},
	AttrMlnxExtendedPortInfo:     {"MlnxExtendedPortInfo", LayerTypeMlnxExtendedPortInfo},
}

var saAttributes = attributeRows{
	AttrClassPortInfo:                  {"ClassPortInfo", LayerTypeClassPortInfo},
	AttrNotice:                         {"Notice", LayerTypeNotice},
	AttrInformInfo:                     {"InformInfo", LayerTypeInformInfo},
	AttrNodeRecord:                     {"NodeRecord", LayerTypeNodeRecord},
	AttrPortInfoRecord:                 {"PortInfoRecord", LayerTypePortInfoRecord},
	AttrSLtoVLTableRecord:              {"SLtoVLTableRecord", LayerTypeSLtoVLTableRecord},
	AttrSwitchInfoRecord:               {"SwitchInfoRecord", LayerTypeSwitchInfoRecord},
	AttrLinearForwardingTableRecord:    {"LinearForwardingTableRecord", LayerTypeLinearForwardingTableRecord},
	0x16:                               {name: "RandomForwardingTableRecord"},
	AttrMulticastForwardingTableRecord: {"MulticastForwardingTableRecord", LayerTypeMulticastForwardingTableRecord},
	AttrSMInfoRecord:                   {"SMInfoRecord", LayerTypeSMInfoRecord},
	AttrLinkRecord:                     {"LinkRecord", LayerTypeLinkRecord},
	AttrGUIDInfoRecord:                 {"GUIDInfoRecord", LayerTypeGUIDInfoRecord},
	AttrServiceRecord:                  {"ServiceRecord", LayerTypeServiceRecord},
	AttrPKeyTableRecord:                {"P_KeyTableRecord", LayerTypePKeyTableRecord},
	AttrPathRecord:                     {"PathRecord", LayerTypePathRecord},
	AttrVLArbitrationTableRecord:       {"VLArbitrationTableRecord", LayerTypeVLArbitrationTableRecord},
	AttrMCMemberRecord:                 {"MCMemberRecord", LayerTypeMCMemberRecord},
	0x39:                               {name: "TraceRecord"},
	AttrMultiPathRecord:                {"MultiPathRecord", LayerTypeMultiPathRecord},
	AttrServiceAssociationRecord:       {"ServiceAssociationRecord", LayerTypeServiceAssociationRecord},
	AttrInformInfoRecord:               {"InformInfoRecord", LayerTypeInformInfoRecord},
}

var perfAttributes = attributeRows{
	AttrClassPortInfo:          {"ClassPortInfo", LayerTypeClassPortInfo},
	0x10:                       {name: "PortSamplesControl"},
	0x11:                       {name: "PortSamplesResult"},
	AttrPortCounters:           {"PortCounters", LayerTypePortCounters},
	AttrPortRcvErrorDetails:    {"PortRcvErrorDetails", LayerTypePortRcvErrorDetails},
	AttrPortXmitDiscardDetails: {"PortXmitDiscardDetails", LayerTypePortXmitDiscardDetails},
	0x17:                       {name: "PortOpRcvCounters"},
	0x18:                       {name: "PortFlowCtlCounters"},
	0x19:                       {name: "PortVLOpPackets"},
	0x1a:                       {name: "PortVLOpData"},
	0x1b:                       {name: "PortVLXmitFlowCtlUpdateErrors"},
	0x1c:                       {name: "PortVLXmitWaitCounters"},
	AttrPortCountersExtended:   {"PortCountersExtended", LayerTypePortCountersExtended},
	0x1f:                       {name: "PortExtendedSpeedsCounters"},
	0x30:                       {name: "SwPortVLCongestion"},
	0x31:                       {name: "PortRcvConCtrl"},
	0x32:                       {name: "PortSLRcvFECN"},
	0x33:                       {name: "PortSLRcvBECN"},
	0x34:                       {name: "PortXmitConCtrl"},
	0x35:                       {name: "PortVLXmitTimeCong"},
	0x36:                       {name: "PortXmitDataSL"},
	0x37:                       {name: "PortRcvDataSL"},
}

var baseboardAttributes = attributeRows{
	AttrClassPortInfo: {"ClassPortInfo", LayerTypeClassPortInfo},
	0x10:              {"BKeyInfo", LayerTypeKeyInfo},
}

var deviceAttributes = attributeRows{
	0x10: {name: "IOUnitInfo"},
	0x11: {name: "IOControllerProfile"},
	0x12: {name: "ServiceEntries"},
	0x20: {name: "DiagnosticTimeout"},
	0x21: {name: "PrepareToTest"},
	0x22: {name: "TestDeviceOnce"},
	0x23: {name: "TestDeviceLoop"},
	0x24: {name: "DiagCode"},
}

var congestionAttributes = attributeRows{
	AttrClassPortInfo: {"ClassPortInfo", LayerTypeClassPortInfo},
	0x11:              {name: "CongestionInfo"},
	0x12:              {"CongestionKeyInfo", LayerTypeKeyInfo},
	0x13:              {name: "CongestionLog"},
	0x14:              {name: "SwitchCongestionSetting"},
	0x15:              {name: "SwitchPortCongestionSetting"},
	0x16:              {name: "CACongestionSetting"},
	0x17:              {name: "CongestionControlTable"},
	0x18:              {name: "TimeStamp"},
}

var cmAttributes = attributeRows{
	AttrClassPortInfo: {"ClassPortInfo", LayerTypeClassPortInfo},
	AttrREQ:           {"REQ", LayerTypeREQ},
	AttrMRA:           {"MRA", LayerTypeMRA},
	AttrREJ:           {"REJ", LayerTypeREJ},
	AttrREP:           {"REP", LayerTypeREP},
	AttrRTU:           {"RTU", LayerTypeRTU},
	AttrDREQ:          {"DREQ", LayerTypeDREQ},
	AttrDREP:          {"DREP", LayerTypeDREP},
	AttrSIDRREQ:       {"SIDR_REQ", LayerTypeSIDRREQ},
	AttrSIDRREP:       {"SIDR_REP", LayerTypeSIDRREP},
	AttrLAP:           {"LAP", LayerTypeLAP},
	AttrAPR:           {"APR", LayerTypeAPR},
}
