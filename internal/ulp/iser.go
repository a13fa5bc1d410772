package ulp

// iser is iSCSI over RDMA, after Linux's include/scsi/iser.h. Its targets refuse without data.
var iser = protocol{
	name: "iSER", port: 3260, kernel: true,
	listen:  "turn iSER on for the target's portal, which may be TCP only: `enable_iser true` on the portal in targetcli",
	request: func(r Request) []Field { return iserFields(r.Data) }, reply: iserFields,
}

func iserFields(data []byte) []Field {
	const noZeroBased, noInvalidate = 0x80, 0x40
	if len(data) == 0 || data[0]&^(noZeroBased|noInvalidate) != 0 {
		return nil
	}
	return []Field{yesNo("zero-based addressing", data[0]&noZeroBased == 0), yesNo("send with invalidate", data[0]&noInvalidate == 0)}
}
