/* Asks the SA for the port's path to itself, 16 queries at a time, and prints the seconds that it took.
 *
 *   sastorm DEVICE COUNT
 */
#include <endian.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WINDOW = 16, MAD_LEN = 256, DLID_AT = 40, SLID_AT = 42, BY_LIDS = 0x30, TIMEOUT_MS = 10000 };

static void check(int failed, const char *what)
{
	if (failed) {
		fprintf(stderr, "sastorm: %s failed\n", what);
		exit(1);
	}
}

static double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	umad_port_t port;

	check(argc != 3 || umad_get_port(argv[1], 1, &port), "finding the port");
	int count = atoi(argv[2]), fd = umad_open_port(argv[1], 1);
	int agent = umad_register(fd, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 0, NULL);
	check(agent < 0, "registering");

	void *query = calloc(1, umad_size() + MAD_LEN), *answer = calloc(1, umad_size() + MAD_LEN);
	struct umad_sa_packet *sa = umad_get_mad(query);
	__be16 lid = htobe16(port.base_lid);
	sa->mad_hdr = (struct umad_hdr){ .base_version = 1, .mgmt_class = UMAD_CLASS_SUBN_ADM, .class_version = UMAD_SA_CLASS_VERSION,
					 .method = UMAD_METHOD_GET, .attr_id = htobe16(UMAD_SA_ATTR_PATH_REC) };
	sa->comp_mask = htobe64(BY_LIDS);
	memcpy(sa->data + DLID_AT, &lid, sizeof lid);
	memcpy(sa->data + SLID_AT, &lid, sizeof lid);
	umad_set_addr(query, port.sm_lid, 1, port.sm_sl, UMAD_QKEY);

	double start = now();
	for (int sent = 0, answered = 0; answered < count; answered++) {
		int length = MAD_LEN;

		while (sent < count && sent - answered < WINDOW) {
			sa->mad_hdr.tid = htobe64(++sent);
			check(umad_send(fd, agent, query, MAD_LEN, TIMEOUT_MS, 0), "sending");
		}
		check(umad_recv(fd, answer, &length, -1) < 0 || umad_status(answer), "receiving");
	}
	printf("%f\n", now() - start);
	return 0;
}
