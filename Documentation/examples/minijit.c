// SPDX-License-Identifier: MIT
/*
 * A complete JIT whose code has names in a profile, for x86-64, arm64 and RISC-V.
 *
 *	cc -O2 minijit.c -o minijit
 *	softpmi record -e cycles ./minijit 100000000 '+3 *5' '^7 *3 +1'
 *	softpmi report
 *
 * A program is a list of steps, such as "+3", "*5" and "^7", which is applied to
 * a number over and over. Each program is compiled to the same address as the
 * one before, so only the time of a sample can tell whose it is. That is why the
 * jitdump is stamped with softpmi_clock_now().
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <elf.h>
#include <err.h>
#include <inttypes.h>

#include "softpmi_clock.h"

#define CODE_BYTES 4096
#define STEPS_MAX 64

struct program {
	struct step {
		char op;
		uint16_t operand;
	} steps[STEPS_MAX];
	int nr;
};

struct code {
	unsigned char *bytes;
	size_t size;
};

/* Applies the steps to @value, @turns times, which is at least once. */
typedef uint64_t compiled(uint64_t value, uint64_t turns);

static void program_parse(struct program *program, const char *text)
{
	for (program->nr = 0; *text; text += strspn(text, " ")) {
		char *end;
		unsigned long operand = strtoul(text + 1, &end, 10);

		if (!strchr("+*^", *text) || end == text + 1 ||
		    operand > UINT16_MAX || program->nr == STEPS_MAX)
			errx(2, "bad step at '%s'", text);
		program->steps[program->nr++] = (struct step){ *text, operand };
		text = end;
	}
}

static uint64_t program_interpret(const struct program *program, uint64_t value)
{
	for (int i = 0; i < program->nr; i++) {
		const struct step *step = &program->steps[i];

		if (step->op == '+')
			value += step->operand;
		else if (step->op == '*')
			value *= step->operand;
		else
			value ^= step->operand;
	}
	return value;
}

/* Append the low @size bytes of @bits. All three machines are little-endian. */
static inline void code_put(struct code *code, uint32_t bits, size_t size)
{
	memcpy(code->bytes + code->size, &bits, size);
	code->size += size;
}

#if defined(__x86_64__)
#define MACHINE EM_X86_64

static void code_generate(struct code *code, const struct program *program)
{
	size_t loop;

	code_put(code, 0xf88948, 3); /* mov rax, rdi */
	loop = code->size;
	for (int i = 0; i < program->nr; i++) {
		const struct step *step = &program->steps[i];

		if (step->op == '+')
			code_put(code, 0x0548, 2); /* add rax, imm32 */
		else if (step->op == '*')
			code_put(code, 0xc06948, 3); /* imul rax, rax, imm32 */
		else
			code_put(code, 0x3548, 2); /* xor rax, imm32 */
		code_put(code, step->operand, 4);
	}
	code_put(code, 0xceff48, 3); /* dec rsi */
	code_put(code, 0x850f, 2); /* jnz loop */
	code_put(code, loop - (code->size + 4), 4);
	code_put(code, 0xc3, 1); /* ret */
}
#elif defined(__aarch64__)
#define MACHINE EM_AARCH64

static void code_generate(struct code *code, const struct program *program)
{
	for (int i = 0; i < program->nr; i++) {
		const struct step *step = &program->steps[i];

		code_put(code, 0xd2800002 | step->operand << 5, 4); /* mov x2 */
		if (step->op == '+')
			code_put(code, 0x8b020000, 4); /* add x0, x0, x2 */
		else if (step->op == '*')
			code_put(code, 0x9b027c00, 4); /* mul x0, x0, x2 */
		else
			code_put(code, 0xca020000, 4); /* eor x0, x0, x2 */
	}
	code_put(code, 0xf1000421, 4); /* subs x1, x1, #1 */
	/* b.ne to the start */
	code_put(code, 0x54000001 | (-(code->size / 4) & 0x7ffff) << 5, 4);
	code_put(code, 0xd65f03c0, 4); /* ret */
}
#elif defined(__riscv) && __riscv_xlen == 64
#define MACHINE EM_RISCV

static void code_generate(struct code *code, const struct program *program)
{
	for (int i = 0; i < program->nr; i++) {
		const struct step *step = &program->steps[i];
		uint32_t operand = step->operand;

		code_put(code, 0x000002b7 | operand << 12, 4); /* lui t0 */
		code_put(code, 0x00c2d293, 4); /* srli t0, t0, 12 */
		if (step->op == '+')
			code_put(code, 0x00550533, 4); /* add a0, a0, t0 */
		else if (step->op == '*')
			code_put(code, 0x02550533, 4); /* mul a0, a0, t0 */
		else
			code_put(code, 0x00554533, 4); /* xor a0, a0, t0 */
	}
	code_put(code, 0xfff58593, 4); /* addi a1, a1, -1 */
	code_put(code, 0x00058663, 4); /* beqz a1, to the ret */
	code_put(code, 0x00000297, 4); /* auipc t0, 0 */
	/* jr to the start, from t0 */
	code_put(code, 0x00028067 | (uint32_t)(4 - code->size) << 20, 4);
	code_put(code, 0x00008067, 4); /* ret */
}
#else
#define MACHINE EM_NONE

static void code_generate(struct code *code, const struct program *program)
{
	errx(1, "cannot compile %d steps at %p: no back end for this machine",
	     program->nr, (void *)code->bytes);
}
#endif

static compiled *code_compile(struct code *code, const struct program *program)
{
	if (mprotect(code->bytes, CODE_BYTES, PROT_READ | PROT_WRITE))
		err(1, "mprotect");
	code->size = 0;
	code_generate(code, program);
	if (mprotect(code->bytes, CODE_BYTES, PROT_READ | PROT_EXEC))
		err(1, "mprotect");
	__builtin___clear_cache((char *)code->bytes,
				(char *)code->bytes + code->size);
	return (compiled *)code->bytes;
}

/* The format is in Linux's tools/perf/Documentation/jitdump-specification.txt. */
static FILE *dump_open(void)
{
	struct {
		uint32_t magic, version, size, machine, padding, pid;
		uint64_t time, flags;
	} header = {
		.magic = 0x4a695444,
		.version = 1,
		.size = sizeof(header),
		.machine = MACHINE,
		.pid = getpid(),
		.time = softpmi_clock_now(),
	};
	char name[32];
	FILE *dump;

	snprintf(name, sizeof(name), "jit-%d.dump", getpid());
	dump = fopen(name, "w+e");
	if (!dump || !fwrite(&header, sizeof(header), 1, dump) || fflush(dump))
		err(1, "%s", name);
	/* A profiler finds the file because it is mapped as code. */
	if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump),
		 0) == MAP_FAILED)
		err(1, "%s", name);
	return dump;
}

/* Call this after the old code at the address last ran, before the new does. */
static void dump_load(FILE *dump, const struct code *code, const char *name)
{
	static uint64_t index;
	struct {
		uint32_t id, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t vma, address, code_size, index;
	} load = {
		.id = 0, /* JIT_CODE_LOAD */
		.size = sizeof(load) + strlen(name) + 1 + code->size,
		.time = softpmi_clock_now(),
		.pid = getpid(),
		.tid = gettid(),
		.vma = (uintptr_t)code->bytes,
		.address = (uintptr_t)code->bytes,
		.code_size = code->size,
		.index = index++,
	};

	if (!fwrite(&load, sizeof(load), 1, dump) ||
	    !fwrite(name, strlen(name) + 1, 1, dump) ||
	    !fwrite(code->bytes, code->size, 1, dump) || fflush(dump))
		err(1, "the jitdump");
}

static void run(FILE *dump, struct code *code, const char *text, uint64_t turns)
{
	struct program program;
	compiled *function;
	uint64_t result;

	softpmi_span_begin("compile");
	program_parse(&program, text);
	function = code_compile(code, &program);
	dump_load(dump, code, text);
	softpmi_span_end("compile");

	if (function(1, 2) !=
	    program_interpret(&program, program_interpret(&program, 1)))
		errx(1, "'%s' was miscompiled", text);

	softpmi_span_begin(text);
	result = function(1, turns);
	softpmi_span_end(text);
	printf("%s: %" PRIu64 "\n", text, result);
}

int main(int argc, char **argv)
{
	uint64_t turns = argc > 2 ? strtoull(argv[1], NULL, 10) : 0;
	struct code code = { 0 };
	FILE *dump;

	if (!turns)
		errx(2, "usage: minijit TURNS PROGRAM...");
	code.bytes = mmap(NULL, CODE_BYTES, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (code.bytes == MAP_FAILED)
		err(1, "mmap");
	dump = dump_open();
	for (int i = 2; i < argc; i++)
		run(dump, &code, argv[i], turns);
	softpmi_mark("done");
	return fclose(dump) ? 1 : 0;
}
