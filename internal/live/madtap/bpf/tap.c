// Copies MADs and port events out of ib_core. It changes nothing in the kernel.
// record.go mirrors struct record, and hooks_linux.go lists the programs.
#include "kernel.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

// The kernel lets only a program with a GPL-compatible licence read its memory.
char tap_license[] SEC("license") = "Dual MIT/GPL";

enum { MAD_LEN = 256, GRH_LEN = 40, LONGEST_HEADER = 64 };
enum kind { SENT = 1, RECEIVED, SEND_FAILED, LOCAL_SENT, LOCAL_RECEIVED, PORT_EVENT, DEVICE_REMOVED };
enum maker { MADE_BY_KERNEL = 1, MADE_BY_USER };

// What an address handle stands for, or where a received MAD came from.
struct peer {
	__u8 gid[16];
	__u32 flow_label;
	__u16 lid;
	__u8 maker, global, sl, path_bits, traffic_class, hop_limit;
	__u32 pad;
};

struct record {
	__u64 ns, dropped;
	__u32 kind, device_index, port, qp, peer_qp, qkey, status, timeout_ms, retries_left, pid;
	__u32 wc_flags;
	__u16 pkey_index;
	__u8 gid_type, network_type;
	struct peer peer;
	char device[64], comm[16];
	__u8 own_gid[16], grh[GRH_LEN];
	// The verifier cannot tell that a header and its segment add up to a MAD.
	__u8 mad[MAD_LEN + LONGEST_HEADER];
};

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 25);
} records SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} dropped SEC(".maps");

// Only the driver knows where an address handle leads, so that is noted as the handle is made.
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1 << 16);
	__type(key, __u64);
	__type(value, struct peer);
} peers SEC(".maps");

static __always_inline struct record *begin(enum kind kind, struct ib_device *device, __u32 port)
{
	__u32 first = 0;
	__u64 *count = bpf_map_lookup_elem(&dropped, &first);
	if (!count)
		return 0;
	struct record *r = bpf_ringbuf_reserve(&records, sizeof *r, 0);
	if (!r) {
		__sync_fetch_and_add(count, 1);
		return 0;
	}
	__builtin_memset(r, 0, __builtin_offsetof(struct record, mad));
	r->ns = bpf_ktime_get_ns();
	r->dropped = *count;
	r->kind = kind;
	r->port = port;
	if (device) {
		r->device_index = BPF_CORE_READ(device, index);
		bpf_core_read_str(r->device, sizeof r->device, &device->name);
	}
	return r;
}

static __always_inline struct record *begin_on(enum kind kind, struct ib_mad_qp_info *info)
{
	struct ib_mad_port_private *port = BPF_CORE_READ(info, port_priv);
	struct record *r = begin(kind, BPF_CORE_READ(port, device), BPF_CORE_READ(port, port_num));
	if (r)
		r->qp = BPF_CORE_READ(info, qp, qp_num);
	return r;
}

// The reader looks by itself many times a second. To wake it for each MAD would cost more than all the rest.
static __always_inline int submit(struct record *r)
{
	bpf_ringbuf_submit(r, BPF_RB_NO_WAKEUP);
	return 0;
}

static __always_inline void note_process(struct record *r)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	if (BPF_CORE_READ(task, flags) & PF_KTHREAD)
		return;
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	r->pid = bpf_get_current_pid_tgid() >> 32;
	bpf_core_read_str(r->comm, sizeof r->comm, &leader->comm);
}

static __always_inline void copy_sent_mad(struct record *r, struct ib_mad_send_wr_private *send)
{
	void *mad = BPF_CORE_READ(send, send_buf.mad);
	__u64 header = (__u32)BPF_CORE_READ(send, send_buf.hdr_len);
	if (!BPF_CORE_READ(send, send_buf.seg_count) || header > LONGEST_HEADER) {
		bpf_probe_read_kernel(r->mad, MAD_LEN, mad);
		return;
	}
	// All segments of an RMPP transfer share one header, and each has a buffer of its own.
	struct ib_rmpp_segment *segment = BPF_CORE_READ(send, cur_seg);
	bpf_probe_read_kernel(r->mad, header, mad);
	bpf_probe_read_kernel(r->mad + header, MAD_LEN - header, (void *)segment + bpf_core_field_offset(segment->data));
}

static __always_inline int sent(__u64 *args)
{
	struct ib_mad_send_wr_private *send = (void *)args[0];
	struct record *r = begin_on(SENT, (void *)args[1]);
	if (!r)
		return 0;
	copy_sent_mad(r, send);
	note_process(r);
	r->peer_qp = BPF_CORE_READ(send, send_wr.remote_qpn);
	r->qkey = BPF_CORE_READ(send, send_wr.remote_qkey);
	r->pkey_index = BPF_CORE_READ(send, send_wr.pkey_index);
	r->timeout_ms = BPF_CORE_READ(send, send_buf.timeout_ms);
	r->retries_left = BPF_CORE_READ(send, retries_left);

	struct ib_ah *handle = BPF_CORE_READ(send, send_buf.ah);
	struct peer *peer = bpf_map_lookup_elem(&peers, &handle);
	if (peer)
		r->peer = *peer;
	struct ib_gid_attr *source = BPF_CORE_READ(handle, sgid_attr);
	if (source) {
		bpf_core_read(r->own_gid, sizeof r->own_gid, &source->gid);
		r->gid_type = BPF_CORE_READ(source, gid_type);
	}
	return submit(r);
}

SEC("raw_tp/ib_mad_ib_send_mad") int send(__u64 *args) { return sent(args); }
SEC("raw_tp/ib_mad_send_done_resend") int send_queued(__u64 *args) { return sent(args); }

SEC("raw_tp/ib_mad_send_done_handler") int send_done(__u64 *args)
{
	struct ib_mad_send_wr_private *send = (void *)args[0];
	struct ib_wc *wc = (void *)args[1];
	__u32 status = BPF_CORE_READ(wc, status);
	if (status == IB_WC_SUCCESS)
		return 0;
	struct record *r = begin_on(SEND_FAILED, BPF_CORE_READ(send, mad_agent_priv, qp_info));
	if (!r)
		return 0;
	r->status = status;
	copy_sent_mad(r, send);
	return submit(r);
}

SEC("raw_tp/ib_mad_recv_done_handler") int receive(__u64 *args)
{
	struct record *r = begin_on(RECEIVED, (void *)args[0]);
	if (!r)
		return 0;
	struct ib_wc *wc = (void *)args[1];
	r->peer_qp = BPF_CORE_READ(wc, src_qp);
	r->wc_flags = BPF_CORE_READ(wc, wc_flags);
	r->pkey_index = BPF_CORE_READ(wc, pkey_index);
	r->network_type = BPF_CORE_READ(wc, network_hdr_type);
	r->peer.lid = BPF_CORE_READ(wc, slid);
	r->peer.sl = BPF_CORE_READ(wc, sl);
	r->peer.path_bits = BPF_CORE_READ(wc, dlid_path_bits);
	// In struct ib_mad_private the GRH lies just before the MAD.
	bpf_probe_read_kernel(r->grh, GRH_LEN, (void *)args[2] - GRH_LEN);
	bpf_probe_read_kernel(r->mad, MAD_LEN, (void *)args[2]);
	return submit(r);
}

// args holds the function's three arguments and then its result.
static __always_inline int made(__u64 *args, enum maker maker)
{
	const __u8 has_grh = 1; // IB_AH_GRH
	struct rdma_ah_attr *attr = (void *)args[1];
	__u64 handle = args[3];
	struct peer peer = { .maker = maker };

	bpf_core_read(peer.gid, sizeof peer.gid, &attr->grh.dgid);
	peer.flow_label = BPF_CORE_READ(attr, grh.flow_label);
	peer.traffic_class = BPF_CORE_READ(attr, grh.traffic_class);
	peer.hop_limit = BPF_CORE_READ(attr, grh.hop_limit);
	peer.global = BPF_CORE_READ(attr, ah_flags) & has_grh;
	peer.sl = BPF_CORE_READ(attr, sl);
	peer.lid = BPF_CORE_READ(attr, ib.dlid);
	peer.path_bits = BPF_CORE_READ(attr, ib.src_path_bits);
	bpf_map_update_elem(&peers, &handle, &peer, 0);
	return 0;
}

SEC("fexit/rdma_create_ah") int handle_made(__u64 *args) { return made(args, MADE_BY_KERNEL); }
SEC("fexit/rdma_create_user_ah") int user_handle_made(__u64 *args) { return made(args, MADE_BY_USER); }

// Or the next handle in the same memory would inherit the address, if it were made unseen.
SEC("fentry/rdma_destroy_ah_user") int handle_freed(__u64 *args)
{
	__u64 handle = args[0];
	bpf_map_delete_elem(&peers, &handle);
	return 0;
}

// An SMP with a directed route of no hops is for the port itself, and passes no queue pair.
static __always_inline int is_local(void *mad)
{
	struct {
		__u8 base_version, class, before[5], hops, between[24];
		__u32 lids;
	} smp;
	const __u8 directed = 0x81;
	const __u32 both_permissive = 0xffffffff;

	return !bpf_probe_read_kernel(&smp, sizeof smp, mad) && smp.class == directed && !smp.hops && smp.lids == both_permissive;
}

SEC("fentry/ib_post_send_mad") int local_send(__u64 *args)
{
	struct ib_mad_send_buf *buffer = (void *)args[0];
	void *mad = BPF_CORE_READ(buffer, mad);
	if (!is_local(mad))
		return 0;
	struct ib_mad_agent *agent = BPF_CORE_READ(buffer, mad_agent);
	struct record *r = begin(LOCAL_SENT, BPF_CORE_READ(agent, device), BPF_CORE_READ(agent, port_num));
	if (!r)
		return 0;
	note_process(r);
	bpf_probe_read_kernel(r->mad, MAD_LEN, mad);
	return submit(r);
}

// The port's own answer passes no hook until its reader frees it. By then only its TID tells its port.
SEC("fentry/ib_free_recv_mad") int local_receive(__u64 *args)
{
	struct ib_mad_recv_wc *received = (void *)args[0];
	void *mad = BPF_CORE_READ(received, recv_buf.mad);
	if (BPF_CORE_READ(received, recv_buf.grh) || !is_local(mad))
		return 0;
	struct record *r = begin(LOCAL_RECEIVED, 0, 0);
	if (!r)
		return 0;
	bpf_probe_read_kernel(r->mad, MAD_LEN, mad);
	return submit(r);
}

// The reader is woken, as it must read the port's new LID before that changes again.
static __always_inline int report(enum kind kind, struct ib_device *device, __u32 port, __u32 event)
{
	struct record *r = begin(kind, device, port);
	if (r) {
		r->status = event;
		bpf_ringbuf_submit(r, BPF_RB_FORCE_WAKEUP);
	}
	return 0;
}

SEC("fentry/ib_dispatch_event") int port_event(__u64 *args)
{
	struct ib_event *event = (void *)args[0];
	return report(PORT_EVENT, BPF_CORE_READ(event, device), BPF_CORE_READ(event, element.port_num), BPF_CORE_READ(event, event));
}

SEC("fentry/__ib_unregister_device") int device_removed(__u64 *args)
{
	return report(DEVICE_REMOVED, (void *)args[0], 0, 0);
}
