package decode

import "fmt"

// Class is a management class.
type Class uint8

// The management classes. Vendors have 0x09 to 0x0f, and 0x30 to 0x4f with an OUI.
const (
	ClassSubnet         Class = 0x01
	ClassSA             Class = 0x03
	ClassPerf           Class = 0x04
	ClassBaseboard      Class = 0x05
	ClassDevice         Class = 0x06
	ClassCM             Class = 0x07
	ClassSNMP           Class = 0x08
	ClassDeviceAdmin    Class = 0x10
	ClassBoot           Class = 0x11
	ClassBIS            Class = 0x12
	ClassCongestion     Class = 0x21
	ClassSubnetDirected Class = 0x81
)

const (
	firstVendorClass, lastVendorClass Class = 0x09, 0x0f
	firstOUIClass, lastOUIClass       Class = 0x30, 0x4f
)

func (c Class) String() string {
	switch {
	case classes[c].name != "":
		return classes[c].name
	case c.HasOUI() || c >= firstVendorClass && c <= lastVendorClass:
		return fmt.Sprintf("Vendor 0x%02x", uint8(c))
	}
	return fmt.Sprintf("Class 0x%02x", uint8(c))
}

// IsSMP reports whether the class is subnet management, routed either way.
func (c Class) IsSMP() bool { return c == ClassSubnet || c == ClassSubnetDirected }

// HasOUI reports whether the class has a [Vendor] header.
func (c Class) HasOUI() bool { return c >= firstOUIClass && c <= lastOUIClass }

// UsesRMPP reports whether the class has an [RMPP] header.
func (c Class) UsesRMPP() bool {
	headers := classes[c].headers
	return len(headers) > 0 && headers[0] == LayerTypeRMPP
}

// DataOffset returns where in the MAD the data of an RMPP class starts, and 0 for other classes.
// [MAD.Data] serves every class.
func (c Class) DataOffset() int {
	if c.UsesRMPP() {
		return classes[c].dataAt
	}
	return 0
}

// Method is what a MAD asks for or answers.
type Method uint8

// The methods. An answer has [MethodResponseBit] set, TrapRepress excepted.
const (
	MethodGet           Method = 0x01
	MethodSet           Method = 0x02
	MethodSend          Method = 0x03
	MethodTrap          Method = 0x05
	MethodReport        Method = 0x06
	MethodTrapRepress   Method = 0x07
	MethodGetTable      Method = 0x12
	MethodGetTraceTable Method = 0x13
	MethodGetMulti      Method = 0x14
	MethodDelete        Method = 0x15
	MethodResponseBit   Method = 0x80
	MethodGetResp       Method = 0x81
	MethodReportResp    Method = 0x86
	MethodGetTableResp  Method = 0x92
	MethodGetMultiResp  Method = 0x94
	MethodDeleteResp    Method = 0x95
)

var methodNames = map[Method]string{
	MethodGet: "Get", MethodSet: "Set", MethodSend: "Send", MethodTrap: "Trap", MethodReport: "Report",
	MethodTrapRepress: "TrapRepress", MethodGetTable: "GetTable", MethodGetTraceTable: "GetTraceTable",
	MethodGetMulti: "GetMulti", MethodDelete: "Delete", MethodGetResp: "GetResp", MethodReportResp: "ReportResp",
	MethodGetTableResp: "GetTableResp", MethodGetMultiResp: "GetMultiResp", MethodDeleteResp: "DeleteResp",
}

func (m Method) String() string { return nameOr(methodNames, m, "Method 0x%02x") }

// IsResponse reports whether the method answers a request.
func (m Method) IsResponse() bool { return m&MethodResponseBit != 0 || m == MethodTrapRepress }
