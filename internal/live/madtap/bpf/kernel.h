// The fields of the kernel's structs that the tap reads. Only names and kinds of type count here:
// the loader finds each offset in the BTF of the running kernel.
typedef unsigned char __u8;
typedef unsigned short __u16, __be16;
typedef unsigned int __u32, __be32, __wsum;
typedef unsigned long long __u64;
typedef short __s16;
typedef int __s32;
typedef long long __s64;

// include/uapi/linux/bpf.h
enum { BPF_MAP_TYPE_ARRAY = 2, BPF_MAP_TYPE_LRU_HASH = 9, BPF_MAP_TYPE_RINGBUF = 27 };
enum { BPF_F_MMAPABLE = 1 << 10, BPF_RB_NO_WAKEUP = 1, BPF_RB_FORCE_WAKEUP = 2 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

// include/linux/sched.h
#define PF_KTHREAD 0x00200000
struct task_struct {
	unsigned int flags;
	struct task_struct *group_leader;
	char comm[16];
};

// include/rdma/ib_verbs.h
struct ib_device {
	char name[64];
	__u32 index;
};

struct ib_qp {
	__u32 qp_num;
};

union ib_gid {
	__u8 raw[16];
};

enum ib_gid_type { IB_GID_TYPE_IB };
struct ib_gid_attr {
	union ib_gid gid;
	enum ib_gid_type gid_type;
};

struct ib_ah {
	struct ib_gid_attr *sgid_attr;
};

struct ib_global_route {
	union ib_gid dgid;
	__u32 flow_label;
	__u8 hop_limit, traffic_class;
};

struct ib_ah_attr {
	__u16 dlid;
	__u8 src_path_bits;
};

struct rdma_ah_attr {
	struct ib_global_route grh;
	__u8 sl, ah_flags;
	union {
		struct ib_ah_attr ib;
	};
};

struct ib_ud_wr {
	__u32 remote_qpn, remote_qkey;
	__u16 pkey_index;
};

enum ib_wc_status { IB_WC_SUCCESS };
struct ib_wc {
	enum ib_wc_status status;
	__u32 src_qp, slid;
	int wc_flags;
	__u16 pkey_index;
	__u8 sl, dlid_path_bits, network_hdr_type;
};

enum ib_event_type { IB_EVENT_CQ_ERR };
struct ib_event {
	struct ib_device *device;
	union {
		__u32 port_num;
	} element;
	enum ib_event_type event;
};

// include/rdma/ib_mad.h
struct ib_mad_send_buf {
	void *mad;
	struct ib_ah *ah;
	struct ib_mad_agent *mad_agent;
	int seg_count, hdr_len, timeout_ms;
};

struct ib_mad_agent {
	struct ib_device *device;
	__u8 port_num;
};

struct ib_grh;
struct ib_mad;
struct ib_mad_recv_buf {
	struct ib_grh *grh;
	union {
		struct ib_mad *mad;
	};
};

struct ib_mad_recv_wc {
	struct ib_mad_recv_buf recv_buf;
};

// drivers/infiniband/core/mad_priv.h
struct ib_mad_port_private {
	struct ib_device *device;
	int port_num;
};

struct ib_mad_qp_info {
	struct ib_mad_port_private *port_priv;
	struct ib_qp *qp;
};

struct ib_mad_agent_private {
	struct ib_mad_qp_info *qp_info;
};

struct ib_rmpp_segment {
	__u32 num;
	__u8 data[];
};

struct ib_mad_send_wr_private {
	struct ib_mad_agent_private *mad_agent_priv;
	struct ib_mad_send_buf send_buf;
	struct ib_ud_wr send_wr;
	struct ib_rmpp_segment *cur_seg;
	int retries_left;
};

#pragma clang attribute pop
