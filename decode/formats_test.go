package decode_test

import (
	"fmt"
	"strings"

	"github.com/madcap/madcap/decode"
)

// formats states each wire format a second time, after Linux's and OpenSM's headers, because a
// layout method that has an offset wrong still passes a round trip.
//
// An entry is "Field offset[:bytes][&hex mask][=hex value] [tshark's name]". A value pins the bits
// that select a variant, and the field _ stands for bits that have no field. "a+b+c" is scattered bytes.
var formats = []format{
	{layer: decode.LayerTypeERF, size: 16, fields: erfFields + "_ 8&80=0"},
	{layer: decode.LayerTypeERF, size: 32, fields: erfFields + "_ 8&80=1, _ 16&80=1, _ 24&80=0, Extensions 16:16"},
	{layer: decode.LayerTypeLRH, size: 8, tshark: "lrh.", fields: `VL 0&f0 vl, Version 0&0f lver, SL 1&f0 sl, Next 1&03 lnh,
		DLID 2:2 dlid, Words 4:2&07ff pktlen, SLID 6:2 slid`},
	{layer: decode.LayerTypeGRH, size: 40, tshark: "grh.", fields: `Version 0&f0 ipver, TrafficClass 0:4&0ff00000 tclass,
		FlowLabel 0:4&000fffff flowlabel, PayloadLength 4:2 paylen, Next 6 nxthdr, HopLimit 7 hoplmt, SGID 8:16 sgid, DGID 24:16 dgid`},
	{layer: decode.LayerTypeBTH, size: 12, tshark: "bth.", fields: `Opcode 0 opcode, Solicited 1&80 se, Migrated 1&40 m, PadCount 1&30 padcnt,
		Version 1&0f tver, PKey 2:2 p_key, Congestion 4, DestQP 5:3 destqp, AckRequest 8&80 a, PSN 9:3 psn`},
	{layer: decode.LayerTypeDETH, size: 8, tshark: "deth.", fields: "QKey 0:4 q_key, SourceQP 5:3 srcqp"},
	{layer: decode.LayerTypeAETH, size: 4, tshark: "aeth.", fields: "Syndrome 0 syndrome, MSN 1:3 msn"},
	{layer: decode.LayerTypeRETH, size: 16, tshark: "reth.", fields: "Address 0:8 va, RKey 8:4 r_key, Length 12:4 dmalen"},

	{layer: decode.LayerTypeMAD, size: 24, tshark: "mad.", fields: madFields + "Class 1=07 mgmtclass, Status 4:2 status"},
	{layer: decode.LayerTypeMAD, size: 24, tshark: "mad.", fields: madFields + "Class 1=81 mgmtclass, Returning 4&80, Status 4:2&7fff"},
	{layer: decode.LayerTypeSMP, size: 40, fields: "MKey 0:8 smplid.mkey"},
	{layer: decode.LayerTypeDirectedSMP, size: 232, least: 40, tshark: "smpdirected.", fields: `MKey 0:8, DrSLID 8:2 drslid, DrDLID 10:2 drdlid,
		InitialPath 104:64 initialpath, ReturnPath 168:64 returnpath`},
	// tshark divides byte 2 in the wrong place.
	{layer: decode.LayerTypeRMPP, size: 12, tshark: "rmpp.", fields: `Version 0 rmppversion, Type 1 rmpptype, ResponseTime 2&f8,
		Last 2&04, First 2&02, Active 2&01, Status 3 rmppstatus, Segment 4:4 segmentnumber, LengthOrWindow 8:4 payloadlength`},
	{layer: decode.LayerTypeSA, size: 20, tshark: "sa.", fields: "SMKey 0:8 smkey, AttributeOffset 8:2 attributeoffset, ComponentMask 12:8 componentmask"},
	{layer: decode.LayerTypeVendor, size: 4, fields: "OUI 1:3"},

	{layer: decode.LayerTypeREQ, size: 140, tshark: "cm.req", fields: `LocalID 0:4 ., ECEVendor 5:3, ServiceID 8:8 .serviceid,
		CAGUID 16:8 .localcaguid, QKey 28:4 .localqkey, QPN 32:3 .localqpn, ResponderResources 35 .responderres, LocalEECN 36:3 .localeecn,
		InitiatorDepth 39 .initdepth, RemoteEECN 40:3 .remoteeecn, RemoteCMTimeout 43&f8 .remoteresptout, TransportService 43&06 .transpsvctype,
		FlowControl 43&01 .e2eflowctrl, StartingPSN 44:3 .startpsn, LocalCMTimeout 47&f8 .localresptout, RetryCount 47&07 .retrcount,
		PKey 48:2 .pkey, MTU 50&f0 .pppmtu, RDCExists 50&08 .rdcexist, RNRRetryCount 50&07 .rnrretrcount, MaxCMRetries 51&f0 .maxcmretr,
		SRQ 51&08 .srq, ExtendedTransport 51&07 .ext_transport,` + nested("Primary.", 52, ".prim_", pathFields) + nested("Alternate.", 96, ".alt_", pathFields)},
	{layer: decode.LayerTypeIPHeader, size: 36, tshark: "cm.req.ip_cm.", fields: "Version 0, IPVersion 1&f0=4 ipv, SourcePort 2:2 sport, Source 16:4 sip4, Destination 32:4 dip4"},
	{layer: decode.LayerTypeIPHeader, size: 36, tshark: "cm.req.ip_cm.", fields: "Version 0, IPVersion 1&f0=6 ipv, SourcePort 2:2 sport, Source 4:16 sip6, Destination 20:16 dip6"},
	{layer: decode.LayerTypeMRA, size: 232, fields: "LocalID 0:4, RemoteID 4:4, Answered 8&c0, ServiceTimeout 9&f8, Private 10:222"},
	{layer: decode.LayerTypeREJ, size: 232, tshark: "cm.rej.", fields: `LocalID 0:4 localcommid, RemoteID 4:4 remotecommid, Answered 8&c0 msgrej,
		InfoLength 9&fe rejinfolen, Reason 10:2 reason, Info 12:72 ari, Private 84:148 private`},
	{layer: decode.LayerTypeREP, size: 232, tshark: "cm.rep", fields: `LocalID 0:4 ., RemoteID 4:4 .remotecommid, QKey 8:4 .localqkey,
		QPN 12:3 .localqpn, EECN 16:3 .localeecn, StartingPSN 20:3 .startpsn, ECEVendor 15+19+23, ResponderResources 24 .respres,
		InitiatorDepth 25 .initdepth, TargetAckDelay 26&f8 .tgtackdelay, Failover 26&06 .failoveracc, FlowControl 26&01 .e2eflowctrl,
		RNRRetryCount 27&e0 .rnrretrcount, SRQ 27&10 .srq, CAGUID 28:8 .localcaguid, Private 36:196 .private`},
	{layer: decode.LayerTypeRTU, size: 232, tshark: "cm.rtu.", fields: "LocalID 0:4 localcommid, RemoteID 4:4 remotecommid, Private 8:224 private"},
	{layer: decode.LayerTypeDREQ, size: 232, tshark: "cm.", fields: `LocalID 0:4 dreq.localcommid, RemoteID 4:4 dreq.remotecommid,
		RemoteQPN 8:3 req.remoteqpneecn, Private 12:220 dreq.private`},
	{layer: decode.LayerTypeDREP, size: 232, tshark: "cm.drsp.", fields: "LocalID 0:4 localcommid, RemoteID 4:4 remotecommid, Private 8:224 private"},
	{layer: decode.LayerTypeSIDRREQ, size: 16, fields: "RequestID 0:4, PKey 4:2, ServiceID 8:8"},
	{layer: decode.LayerTypeSIDRREP, size: 232, fields: `RequestID 0:4, Status 4, InfoLength 5, ECEVendor 6+7+11, QPN 8:3, ServiceID 12:8,
		QKey 20:4, Info 24:72, Private 96:136`},
	{layer: decode.LayerTypeLAP, size: 232, fields: `LocalID 0:4, RemoteID 4:4, RemoteQPN 12:3, RemoteCMTimeout 15&f8, Private 64:168,` +
		nested("Path.", 0, "", `LocalLID 20:2, RemoteLID 22:2, LocalGID 24:16, RemoteGID 40:16, FlowLabel 56:4&fffff000, TrafficClass 59,
		HopLimit 60, Rate 61&3f, SL 62&f0, SubnetLocal 62&08, AckTimeout 63&f8`)},
	{layer: decode.LayerTypeAPR, size: 232, fields: "LocalID 0:4, RemoteID 4:4, InfoLength 8, Status 9, Info 12:72, Private 84:148"},

	{layer: decode.LayerTypeNodeInfo, size: 40, tshark: "nodeinfo.", fields: nodeInfoFields},
	{layer: decode.LayerTypeNodeDescription, size: 64, fields: "Text 0:64"},
	{layer: decode.LayerTypeNodeRecord, size: 108, fields: "LID 0:2 sa.lid, Description.Text 44:64," + nested("Info.", 4, "nodeinfo.", nodeInfoFields)},
	{layer: decode.LayerTypePortInfo, size: 64, tshark: "portinfo.", fields: portInfoFields},
	{layer: decode.LayerTypePortInfoRecord, size: 68, fields: "LID 0:2 sa.endportlid, Port 2 sa.portnum, Options 3," + nested("Info.", 4, "portinfo.", portInfoFields)},
	{layer: decode.LayerTypeSMInfo, size: 21, tshark: "sminfo.", fields: smInfoFields},
	{layer: decode.LayerTypeSMInfoRecord, size: 25, fields: "LID 0:2 sa.lid," + nested("Info.", 4, "sminfo.", smInfoFields)},
	{layer: decode.LayerTypeSwitchInfo, size: 20, tshark: "switchinfo.", fields: switchInfoFields},
	{layer: decode.LayerTypeSwitchInfoRecord, size: 24, fields: "LID 0:2 sa.lid," + nested("Info.", 4, "switchinfo.", switchInfoFields)},
	{layer: decode.LayerTypeMlnxExtendedPortInfo, size: 16, fields: "StateChangeEnable 3, SpeedSupported 7, SpeedEnabled 11, SpeedActive 15"},

	{layer: decode.LayerTypeLinearForwardingTable, size: 64, fields: "Ports 0:64 linearforwardingtable.port"},
	{layer: decode.LayerTypeLinearForwardingTableRecord, size: 72, fields: "LID 0:2 sa.lid, Block 2:2 sa.blocknum_sixteenbit, Table.Ports 8:64 linearforwardingtable.port"},
	{layer: decode.LayerTypeMulticastForwardingTable, size: 64, fields: "Masks 0:64 multicastforwardingtable.portmask"},
	{layer: decode.LayerTypeMulticastForwardingTableRecord, size: 72, fields: `LID 0:2 sa.lid, Position 2&f0 sa.position, Block 2:2&01ff sa.blocknum_ninebit,
		Table.Masks 8:64 multicastforwardingtable.portmask`},
	{layer: decode.LayerTypePKeyTable, size: 64, fields: "Keys 0:64"},
	{layer: decode.LayerTypePKeyTableRecord, size: 72, fields: "LID 0:2 sa.lid, Block 2:2 sa.blocknum_sixteenbit, Port 4 sa.portnum, Table.Keys 8:64"},
	{layer: decode.LayerTypeGUIDInfo, size: 64, fields: "GUIDs 0:64 switchinfo.guid"},
	{layer: decode.LayerTypeGUIDInfoRecord, size: 72, fields: "LID 0:2 sa.lid, Block 2 sa.blocknum_eightbit, Info.GUIDs 8:64 switchinfo.guid"},
	{layer: decode.LayerTypeSLtoVLTable, size: 8, fields: "VLs 0:8"},
	{layer: decode.LayerTypeSLtoVLTableRecord, size: 16, fields: "LID 0:2 sa.lid, InPort 2 sa.inputportnum, OutPort 3 sa.outputportnum, Table.VLs 8:8"},
	{layer: decode.LayerTypeVLArbitrationTable, size: 64, fields: "Entries 0:64"},
	{layer: decode.LayerTypeVLArbitrationTableRecord, size: 72, fields: "LID 0:2 sa.lid, Port 2 sa.outputportnum, Block 3 sa.blocknum_eightbit, Table.Entries 8:64"},

	{layer: decode.LayerTypeClassKey, size: 40, fields: "Key 0:8"},
	{layer: decode.LayerTypeCongestion, size: 40, fields: "Key 0:8, Log 8:32"},
	{layer: decode.LayerTypeVendorKey, size: 8, fields: "Key 0:8"},
	{layer: decode.LayerTypeKeyInfo, size: 14, fields: "Key 0:8, Protect 8&80, LeasePeriod 10:2, Violations 12:2"},
	{layer: decode.LayerTypeClassPortInfo, size: 72, tshark: "classportinfo.", fields: `BaseVersion 0 baseversion, ClassVersion 1 classversion,
		CapabilityMask 2:2 capabilitymask, CapabilityMask2 4:4&ffffffe0 capabilitymask2, ResponseTime 7&1f resptimevalue, TrapHopLimit 64,` +
		nested("Redirect.", 8, "redirect", agentFields) + nested("Trap.", 40, "trap", agentFields)},
	{layer: decode.LayerTypePortCounters, size: 44, tshark: "portcounters.", fields: `PortSelect 1 portselect, CounterSelect 2:2 counterselect,
		SymbolErrors 4:2 symbolerrorcounter, LinkErrorRecoveries 6 linkerrorrecoverycounter, LinkDowned 7 linkdownedcounter,
		RcvErrors 8:2 portrcverrors, RcvRemotePhysicalErrors 10:2 portrcvremotephysicalerrors, RcvSwitchRelayErrors 12:2 portrcvswitchrelayerrors,
		XmitDiscards 14:2 portxmitdiscards, XmitConstraintErrors 16 portxmitconstrainterrors, RcvConstraintErrors 17 portrcvconstrainterrors,
		CounterSelect2 18, LocalLinkIntegrityErrors 19&f0 locallinkintegrityerrors, ExcessiveBufferOverruns 19&0f excessivebufferoverrunerrors,
		QP1Dropped 20:2, VL15Dropped 22:2 vl15dropped, XmitData 24:4 portxmitdata, RcvData 28:4 portrcvdata, XmitPackets 32:4 portxmitpkts,
		RcvPackets 36:4 portrcvpkts, XmitWait 40:4`},
	{layer: decode.LayerTypePortCountersExtended, size: 184, tshark: "portcounters_ext.", fields: `PortSelect 1 portselect, CounterSelect 2:2 counterselect,
		CounterSelect2 4:4, XmitData 8:8 portxmitdata, RcvData 16:8 portrcvdata, XmitPackets 24:8 portxmitpkts, RcvPackets 32:8 portrcvpkts,
		UnicastXmitPackets 40:8 portunicastxmitpkts, UnicastRcvPackets 48:8 portunicastrcvpkts, MulticastXmitPackets 56:8 portmulticastxmitpkts,
		MulticastRcvPackets 64:8 portmulticastrcvpkts, SymbolErrors 72:8, LinkErrorRecoveries 80:8, LinkDowned 88:8, RcvErrors 96:8,
		RcvRemotePhysicalErrors 104:8, RcvSwitchRelayErrors 112:8, XmitDiscards 120:8, XmitConstraintErrors 128:8, RcvConstraintErrors 136:8,
		LocalLinkIntegrityErrors 144:8, ExcessiveBufferOverruns 152:8, VL15Dropped 160:8, XmitWait 168:8, QP1Dropped 176:8`},
	{layer: decode.LayerTypePortRcvErrorDetails, size: 16, fields: `PortSelect 1, CounterSelect 2:2, LocalPhysicalErrors 4:2, MalformedPackets 6:2,
		BufferOverruns 8:2, DLIDMappingErrors 10:2, VLMappingErrors 12:2, LoopingErrors 14:2`},
	{layer: decode.LayerTypePortXmitDiscardDetails, size: 12, fields: `PortSelect 1, CounterSelect 2:2, Inactive 4:2, NeighborMTU 6:2,
		SwitchLifetime 8:2, HOQLifetime 10:2`},

	{layer: decode.LayerTypeServiceRecord, size: 176, tshark: "linkrecord.service", fields: `ServiceID 0:8 id, GID 8:16 gid, PKey 24:2 p_key,
		Lease 28:4 lease, Key 32:16 key, Name 48:64, Data 112:64`},
	{layer: decode.LayerTypeServiceAssociationRecord, size: 80, fields: "Key 0:16 serviceassociationrecord.servicekey, Name 16:64"},
	{layer: decode.LayerTypeMultiPathRecord, size: 200, tshark: "multipathrecord.", fields: `RawTraffic 0&80 rawtraffic, FlowLabel 0:4&0fffff00 flowlabel,
		HopLimit 3 hoplimit, TrafficClass 4 tclass, Reversible 5&80 reversible, Paths 5&7f numbpath, PKey 6:2 p_key, QoSClass 8:2&fff0, SL 9&0f sl,
		MTUSelector 10&c0 mtuselector, MTU 10&3f mtu, RateSelector 11&c0 rateselector, Rate 11&3f rate, LifetimeSelector 12&c0 packetlifetimeselector,
		Lifetime 12&3f packetlifetime, ServiceIDHigh 13, Independence 14&c0 independenceselector, SGIDCount 15 sgidcount, DGIDCount 16 dgidcount,
		ServiceIDLow 17:7, GIDs 24:176 sdgid`},
	{layer: decode.LayerTypeLinkRecord, size: 8, tshark: "linkrecord.", fields: "FromLID 0:2 fromlid, FromPort 2 fromport, ToPort 3 toport, ToLID 4:2 tolid"},
	{layer: decode.LayerTypePathRecord, size: 64, tshark: "pathrecord.", fields: `ServiceID 0:8, DGID 8:16 dgid, SGID 24:16 sgid, DLID 40:2 dlid,
		SLID 42:2 slid, FlowLabel 44:4&0fffff00 flowlabel, HopLimit 47 hoplimit, TrafficClass 48 tclass, Reversible 49&80 reversible,
		Paths 49&7f numbpath, PKey 50:2 p_key, SL 53&0f sl, MTUSelector 54&c0 mtuselector, MTU 54&3f mtu, RateSelector 55&c0 rateselector,
		Rate 55&3f rate, LifetimeSelector 56&c0 packetlifetimeselector, Lifetime 56&3f packetlifetime`},
	{layer: decode.LayerTypeMCMemberRecord, size: 52, tshark: "mcmemberrecord.", fields: `MGID 0:16 mgid, PortGID 16:16 portgid, QKey 32:4 q_key,
		MLID 36:2 mlid, MTUSelector 38&c0 mtuselector, MTU 38&3f mtu, TrafficClass 39 tclass, PKey 40:2 p_key, RateSelector 42&c0 rateselector,
		Rate 42&3f rate, SL 44&f0 sl, Scope 48&f0 scope, JoinState 48&0f joinstate, LifetimeSelector 43&c0 packetlifetimeselector,
		Lifetime 43&3f packetlifetime, FlowLabel 44:4&0fffff00 flowlabel, HopLimit 47 hoplimit, ProxyJoin 49&80 proxyjoin`},
	{layer: decode.LayerTypeInformInfo, size: 36, tshark: "informinfo.", fields: informInfoFields},
	{layer: decode.LayerTypeInformInfoRecord, size: 60, fields: "Subscriber 0:16, Number 16:2," + nested("Info.", 24, "informinfo.", informInfoFields)},

	{layer: decode.LayerTypeNotice, size: 64, fields: noticeFields + "Generic 0&80=0, Trap 4:2=0080"},
	{layer: decode.LayerTypeNotice, size: 80, least: 64, fields: noticeFields + "Generic 0&80=1, Trap 4:2=0040, GID 16:16 trap.gidaddr, IssuerGID 64:16"},
	trap(67, "GID 16:16 trap.gidaddr"),
	trap(128, "LID 10:2 trap.lidaddr"),
	trap(130, "LID 12:2 trap.lidaddr, Port 14 trap.portno"),
	trap(144, "LID 12:2 trap.lidaddr"),
	trap(256, "LID 12:2 trap.lidaddr, MKey 24:8 trap.mkey"),
	trap(257, "LID 12:2 trap.lidaddr1, OtherLID 14:2 trap.lidaddr2, Key 16:4 trap.key, GID 28:16 trap.gidaddr1, OtherGID 44:16 trap.gidaddr2"),
	trap(259, "LID 12:2 trap.lidaddr1, OtherLID 14:2 trap.lidaddr2, Key 16:4&ffff0000, GID 26:16 trap.gidaddr1, OtherGID 42:16 trap.gidaddr2, Port 60 trap.portno"),

	{layer: decode.LayerTypeIPoIB, size: 4, fields: "EtherType 0:2"},
	{layer: decode.LayerTypeIPoIBARP, size: 56, fields: "_ 0:6=002008001404, Operation 6:2, SenderIP 28:4, TargetIP 52:4," +
		nested("Sender.", 8, "", linkAddressFields) + nested("Target.", 32, "", linkAddressFields)},
	{layer: decode.LayerTypeIPoIBNeighbor, size: 48, least: 24, fields: "Type 0=87, _ 24:2=0103," + neighborFields},
	{layer: decode.LayerTypeIPoIBNeighbor, size: 48, least: 24, fields: "Type 0=88, _ 24:2=0203," + neighborFields},
}

const (
	erfFields = "Timestamp 7+6+5+4+3+2+1+0, Type 8&7f, Flags 9, RecordLength 10:2, LossCounter 12:2, WireLength 14:2,"
	madFields = `BaseVersion 0 baseversion, ClassVersion 2 classversion, Method 3 method, ClassSpecific 6:2 classspecific,
		TID 8:8 transactionid, Attribute 16:2 attributeid, Modifier 20:4 attributemodifier,`
	// tshark reads the flow label and the rate from the wrong bits.
	pathFields = `LocalLID 0:2 locallid, RemoteLID 2:2 remotelid, LocalGID 4:16 localgid, RemoteGID 20:16 remotegid,
		FlowLabel 36:4&fffff000, Rate 39&3f, TrafficClass 40 tfcclass, HopLimit 41 hoplim, SL 42&f0 sl, SubnetLocal 42&08 subnetlocal,
		AckTimeout 43&f8 localacktout`
	nodeInfoFields = `BaseVersion 0 baseversion, ClassVersion 1 classversion, Type 2 nodetype, Ports 3 numports,
		SystemGUID 4:8 systemimageguid, NodeGUID 12:8 nodeguid, PortGUID 20:8 portguid, PartitionCap 28:2 partitioncap,
		DeviceID 30:2 deviceid, Revision 32:4 revision, LocalPort 36 localportnum, VendorID 37:3 vendorid`
	portInfoFields = `MKey 0:8 m_key, Prefix 8:8 guid, LID 16:2 lid, MasterSMLID 18:2 mastersmlid, CapabilityMask 20:4 capabilitymask,
		LocalPort 28 localportnum, WidthActive 31 linkwidthactive, State 32&0f portstate, PhysicalState 33&f0 portphysicalstate,
		LMC 34&07 lmc, SpeedActive 35&f0 linkspeedactive, NeighborMTU 36&f0 neighbormtu, MKeyViolations 44:2 m_keyviolations,
		PKeyViolations 46:2 p_keyviolations, QKeyViolations 48:2 q_keyviolations, ClientReregister 51&80 clientreregister,
		SubnetTimeout 51&1f subnettimeout, ExtendedSpeedActive 62&f0, DiagCode 24:2 diagcode, MKeyLeasePeriod 26:2 m_keyleaseperiod,
		WidthEnabled 29 linkwidthenabled, WidthSupported 30 linkwidthsupported, SpeedSupported 32&f0 linkspeedsupported,
		DownDefaultState 33&0f linkdowndefaultstate, MKeyProtect 34&c0 m_keyprotectbits, SpeedEnabled 35&0f linkspeedenabled,
		MasterSMSL 36&0f mastersmsl, VLCap 37&f0 vlcap, InitType 37&0f inittype, VLHighLimit 38 vlhighlimit,
		VLArbitrationHighCap 39 vlarbitrationhighcap, VLArbitrationLowCap 40 vlarbitrationlowcap, InitTypeReply 41&f0 inittypereply,
		MTUCap 41&0f mtucap, VLStallCount 42&e0 vlstallcount, HOQLife 42&1f hoqlife, OperationalVLs 43&f0 operationalvls,
		PartitionEnforcementInbound 43&08 partitionenforcementinbound, PartitionEnforcementOutbound 43&04 partitionenforcementoutbound,
		FilterRawInbound 43&02 filterrawinbound, FilterRawOutbound 43&01 filterrawoutbound, GUIDCap 50 guidcap,
		MulticastPKeyTrapSuppression 51&60, ResponseTime 52&1f resptimevalue, LocalPhysicalErrors 53&f0 localphyerrors,
		OverrunErrors 53&0f overrunerrors, MaxCreditHint 54:2 maxcredithint, ExtendedSpeed2Active 56&60, ExtendedSpeed2Supported 56&18,
		ExtendedSpeed2Enabled 56&07, RoundTripLatency 57:3 linkroundtriplatency, CapabilityMask2 60:2, ExtendedSpeedSupported 62&0f,
		ExtendedSpeedEnabled 63&1f`
	switchInfoFields = `LinearTableCap 0:2 linearfdbcap, RandomTableCap 2:2 randomfdbcap, MulticastTableCap 4:2 multicastfdbcap,
		LinearTableTop 6:2 linearfdbtop, DefaultPort 8 defaultport, DefaultMulticastPrimaryPort 9 defaultmulticastprimaryport,
		DefaultMulticastNotPrimaryPort 10 defaultmulticastnotprimaryport, LifeTime 11&f8 lifetimevalue, PortStateChange 11&04 portstatechange,
		OptimizedSLtoVL 11&03 optimizedsltovlmappingprogramming, LIDsPerPort 12:2 lidsperport, PartitionEnforcementCap 14:2 partitionenforcementcap,
		InboundEnforcementCap 16&80 inboundenforcementcap, OutboundEnforcementCap 16&40 outboundenforcementcap,
		FilterRawInboundCap 16&20 filterrawinboundcap, FilterRawOutboundCap 16&10 filterrawoutboundcap, EnhancedPort0 16&08 enhancedportzero,
		MulticastTableTop 18:2`
	agentFields      = `GID 0:16 gid, TrafficClass 16 tc, SL 17&f0 sl, FlowLabel 16:4&000fffff fl, LID 20:2 lid, PKey 22:2 pkey, QPN 25:3 qp, QKey 28:4 qkey`
	informInfoFields = `GID 0:16 gid, LIDBegin 16:2 lidrangebegin, LIDEnd 18:2 lidrangeend,
		Generic 22&01, Subscribe 23&01, Type 24:2 type, Trap 26:2 trapnumberdeviceid, QPN 28:3 qpn, ResponseTime 31&1f resptimevalue,
		Producer 33:3 producertypevendorid`
	smInfoFields      = "GUID 0:8 guid, SMKey 8:8 sm_key, ActivityCount 16:4 actcount, Priority 20&f0 priority, State 20&0f smstate"
	noticeFields      = "Type 0&7f notice.type, Producer 1:3 notice.producertypevendorid, IssuerLID 6:2 notice.issuerlid,"
	linkAddressFields = "Flags 0, QPN 1:3, GID 4:16"
)

var neighborFields = "Checksum 2:2, Flags 4, TargetIP 8:16," + nested("Sender.", 28, "", linkAddressFields)

func trap(number int, details string) format {
	return format{
		layer: decode.LayerTypeNotice, size: 64,
		fields: fmt.Sprintf("%s Generic 0&80=1 notice.isgeneric, Trap 4:2=%04x notice.trapnumberdeviceid, %s", noticeFields, number, details),
	}
}

// nested places the entries of a structure inside another.
func nested(prefix string, at int, tsharkPrefix, fields string) (moved string) {
	for entry := range strings.SplitSeq(fields, ",") {
		words := strings.Fields(entry)
		rest := strings.TrimLeft(words[1], "0123456789")
		moved += fmt.Sprintf("%s%s %d%s", prefix, words[0], at+int(parse(strings.TrimSuffix(words[1], rest), 10)), rest)
		if len(words) > 2 {
			moved += " " + tsharkPrefix + words[2]
		}
		moved += ","
	}
	return moved
}
