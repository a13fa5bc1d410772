package ulp

import "encoding/binary"

// nfs is RPC over RDMA, after Linux's include/linux/sunrpc/rpc_rdma.h. Its private data is optional.
var nfs = protocol{
	name: "NFS/RDMA", port: 20049, marked: true, kernel: true,
	listen:    "have nfsd listen for RDMA: set rdma=y under [nfsd] in /etc/nfs.conf and restart it, or run `rpc.nfsd --rdma=20049`",
	recognize: func(r Request) bool { return hasNFSMagic(r.Data) },
	request:   func(r Request) []Field { return nfsFields(r.Data) }, reply: nfsFields,
}

func hasNFSMagic(data []byte) bool {
	return len(data) >= 8 && binary.BigEndian.Uint32(data) == 0xf6ab0e18
}

func nfsFields(data []byte) []Field {
	if !hasNFSMagic(data) {
		return nil
	}
	return []Field{
		number("version", data[4]), yesNo("remote invalidation", data[5]&1 != 0),
		size("inline send size", (int(data[6])+1)<<10), size("inline receive size", (int(data[7])+1)<<10),
	}
}
