// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs BPF programs, which are attached to nothing. Each argument is a step:
 *
 *   load=NAME   load a program that does its work itself, in place of the last
 *   typed=NAME  the same, but it calls a function that only its BTF names
 *   run=MS      run the program for MS ms of CPU time
 *   fetch       take the newest program that any process has loaded
 *   sh=COMMAND  run it
 */
#include <err.h>
#include <linux/bpf.h>
#include <linux/btf.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WORK 2000
#define TYPE(name, kind, members, more) name, (kind) << 24 | (members), more

static union bpf_attr attr;
static int program = -1;

/* Leaves @attr zeroed for the next call. */
static int bpf(enum bpf_cmd command)
{
	int ret = syscall(SYS_bpf, command, &attr, sizeof(attr));

	if (ret < 0)
		err(1, "BPF command %d", command);
	memset(&attr, 0, sizeof(attr));
	return ret;
}

/* Types 4 and 5 are the functions "outer" and @name. */
static int load_types(const char *name)
{
	struct {
		struct btf_header header;
		uint32_t types[19];
		char strings[128];
	} btf = {
		.header = { BTF_MAGIC, BTF_VERSION, 0, sizeof(btf.header), 0,
			    sizeof(btf.types), sizeof(btf.types),
			    sizeof(btf.strings) },
		.types = { TYPE(1, BTF_KIND_INT, 0, 4), 32,
			   TYPE(0, BTF_KIND_STRUCT, 1, 4), 1, 1, 0,
			   TYPE(0, BTF_KIND_FUNC_PROTO, 0, 1),
			   TYPE(3, BTF_KIND_FUNC, 0, 3),
			   TYPE(9, BTF_KIND_FUNC, 0, 3) },
		.strings = "\0i\0outer",
	};

	snprintf(btf.strings + 9, sizeof(btf.strings) - 9, "%s", name);
	attr.btf = (uintptr_t)&btf;
	attr.btf_size = sizeof(btf);
	return bpf(BPF_BTF_LOAD);
}

static void load(const char *name, bool typed)
{
	static const struct bpf_func_info functions[] = { { 0, 4 }, { 2, 5 } };
	static struct bpf_insn code[WORK + 4] = {
		{ BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_CALL, .imm = 1 },
		{ BPF_JMP | BPF_EXIT, .imm = 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 },
		[WORK + 3] = { BPF_JMP | BPF_EXIT, .imm = 0 },
	};
	size_t first = typed ? 0 : 2;

	for (size_t i = 0; i < WORK; i++)
		code[3 + i] = (struct bpf_insn){ BPF_ALU64 | BPF_MUL | BPF_K,
						 .imm = 3 };
	if (program >= 0)
		close(program);
	if (typed) {
		int types = load_types(name);

		attr.prog_btf_fd = types;
		attr.func_info = (uintptr_t)functions;
		attr.func_info_rec_size = sizeof(*functions);
		attr.func_info_cnt = 2;
	} else {
		snprintf(attr.prog_name, sizeof(attr.prog_name), "%s", name);
	}
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insns = (uintptr_t)(code + first);
	attr.insn_cnt = WORK + 4 - first;
	attr.license = (uintptr_t) "GPL";
	program = bpf(BPF_PROG_LOAD);
}

static void run(long ms)
{
	static char packet[64];

	for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000);
	     clock() < end;) {
		attr.test.prog_fd = program;
		attr.test.data_in = (uintptr_t)packet;
		attr.test.data_size_in = sizeof(packet);
		/* So few that the last call ends less than a millisecond late. */
		attr.test.repeat = 100;
		bpf(BPF_PROG_TEST_RUN);
	}
}

static void fetch(void)
{
	while (!syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &attr, sizeof(attr)))
		attr.start_id = attr.next_id;
	attr.next_id = 0;
	program = bpf(BPF_PROG_GET_FD_BY_ID);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *arg = argv[i];
		const char *name = strsep(&arg, "=");

		if (!strcmp(name, "fetch"))
			fetch();
		else if (arg &&
			 (!strcmp(name, "load") || !strcmp(name, "typed")))
			load(arg, *name == 't');
		else if (arg && !strcmp(name, "run"))
			run(atol(arg));
		else if (!arg || strcmp(name, "sh") || system(arg))
			errx(2, "cannot do %s", name);
	}
	return 0;
}
