package ingest

import "github.com/madcap/madcap/decode"

// tooShort is the one fault that Linux does not discard a MAD for.
const tooShort = "it is shorter than 256 bytes"

// malformation says what is wrong with a MAD, or returns "".
func malformation(p *decode.Packet) string {
	const omniPath = 0x80
	mad := &p.MAD
	switch {
	case p.Cut:
		return ""
	case mad.BaseVersion == omniPath:
		return "its base version is 0x80, which only Omni-Path ports take"
	case mad.BaseVersion != 1:
		return "its base version is not 1"
	case p.PayloadLength > decode.MADLen:
		return "it is longer than 256 bytes"
	case mad.Class.IsSMP() && p.BTH.DestQP != decode.SubnetQP:
		return "it is an SMP, but not sent to QP 0"
	case !mad.Class.IsSMP() && p.BTH.DestQP == decode.SubnetQP:
		return "it is sent to QP 0, which takes only SMPs"
	case mad.Class == decode.ClassCM && mad.Method != decode.MethodSend && mad.Attribute != decode.AttrClassPortInfo:
		return "it is a CM message whose method is not Send"
	case p.BTH.DestQP == decode.GeneralQP && p.DETH.QKey != decode.GeneralQKey:
		return "its Q_Key is not 0x80010000, the only one that QP 1 takes"
	case p.PayloadLength < decode.MADLen:
		return tooShort
	}
	return ""
}
