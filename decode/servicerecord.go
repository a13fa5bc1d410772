package decode

// ServiceRecord registers a service with the SA.
type ServiceRecord struct {
	base
	ServiceID ServiceID
	GID       GID
	PKey      PKey
	Lease     uint32 // in seconds; all ones for no end
	Key       [2]Secret
	Name      []byte // ends at its first zero byte
	Data      []byte // the service's own
}

func (s *ServiceRecord) layout(w wire) int {
	u64(w, 0, &s.ServiceID)
	gid(w, 8, &s.GID)
	u16(w, 24, &s.PKey)
	u32(w, 28, &s.Lease)
	list64(w, 32, s.Key[:])
	cString(w, 48, 64, &s.Name)
	blob(w, 112, 64, &s.Data)
	return 176
}

// ServiceAssociationRecord ties the name of a service to the key that may register it.
type ServiceAssociationRecord struct {
	base
	Key  [2]Secret
	Name []byte // ends at its first zero byte
}

func (s *ServiceAssociationRecord) layout(w wire) int {
	list64(w, 0, s.Key[:])
	cString(w, 16, 64, &s.Name)
	return 80
}
