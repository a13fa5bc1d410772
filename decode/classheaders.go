package decode

// ClassKey is the class header of PerfMgt and Baseboard: a PM_Key or B_Key, and reserved bytes.
type ClassKey struct {
	base
	Key Secret
}

func (c *ClassKey) layout(w wire) int {
	u64(w, 0, &c.Key)
	return 40
}

// Congestion is the class header of congestion control.
type Congestion struct {
	base
	Key Secret // the CC_Key
	Log []byte // the start of a CongestionLog, which needs more room than other attributes
}

func (c *Congestion) layout(w wire) int {
	u64(w, 0, &c.Key)
	blob(w, 8, 32, &c.Log)
	return 40
}

// VendorKey is the class header of the vendor classes 0x09 to 0x0f, as NVIDIA uses them: the VS_Key
// in class 0x0a. Another vendor may have data here.
type VendorKey struct {
	base
	Key Secret
}

func (v *VendorKey) layout(w wire) int {
	u64(w, 0, &v.Key)
	return 8
}

// KeyInfo sets or reads the key of a class.
type KeyInfo struct {
	base
	Key         Secret
	Protect     bool   // reading needs the key too
	LeasePeriod uint16 // in seconds
	Violations  uint16
}

func (k *KeyInfo) layout(w wire) int {
	u64(w, 0, &k.Key)
	flag(w, 8, 0x80, &k.Protect)
	u16(w, 10, &k.LeasePeriod)
	u16(w, 12, &k.Violations)
	return 14
}
