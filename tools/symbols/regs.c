// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <string.h>

#include "symbols/regs.h"

/* A struct rt_sigframe has a siginfo, and a ucontext that ends in a sigcontext. */
#define REGS_SIGCONTEXT (128 + 176)

static const struct regs_arch regs_x86_64 = {
	.machine = EM_X86_64,
	.word = 8,
	.sp = 7,
	.pc = 16,
	.fp = 6,
	.record_on_top = true,
	.code_mask = UINT64_MAX,
};

/* Pointer authentication signs a return address above its 48 bits. */
static const struct regs_arch regs_arm64 = {
	.machine = EM_AARCH64,
	.word = 8,
	.sp = 31,
	.pc = 32,
	.lr = 30,
	.fp = 29,
	.sigframe = REGS_SIGCONTEXT + 8,
	.code_mask = (1ULL << 48) - 1,
};

/* Bit 0 marks Thumb code. No two compilers agree on a frame's layout. */
static const struct regs_arch regs_arm = {
	.machine = EM_ARM,
	.word = 4,
	.sp = 13,
	.pc = 15,
	.lr = 14,
	.code_mask = UINT32_MAX - 1,
};

static const struct regs_arch regs_riscv64 = {
	.machine = EM_RISCV,
	.word = 8,
	.sp = 2,
	.pc = 32,
	.lr = 1,
	.fp = 8,
	.record = -16,
	.record_on_top = true,
	.sigframe = REGS_SIGCONTEXT,
	.code_mask = UINT64_MAX,
};

static const struct regs_arch *regs_find_arch(const char *name, u64 abi)
{
	bool wide = abi == PERF_SAMPLE_REGS_ABI_64;

	if (!strncmp(name, "aarch64", 7) || !strncmp(name, "arm", 3))
		return wide ? &regs_arm64 : &regs_arm;
	if (wide && !strcmp(name, "x86_64"))
		return &regs_x86_64;
	return wide && !strcmp(name, "riscv64") ? &regs_riscv64 : NULL;
}

/* The bit of a DWARF register in the kernel's asm/perf_regs.h, or 63. */
static unsigned int regs_sampled_bit(const struct regs_arch *arch,
				     unsigned int reg)
{
	static const u8 x86_64[] = { 0,	 3,  2,	 1,  4,	 5,  6,	 7, 16,
				     17, 18, 19, 20, 21, 22, 23, 8 };

	switch (arch->machine) {
	case EM_X86_64:
		return reg < ARRAY_SIZE(x86_64) ? x86_64[reg] : 63;
	case EM_RISCV:
		/* The pc has the place of x0. */
		return reg == arch->pc ? 0 : reg ?: 63;
	default:
		return reg <= arch->pc ? reg : 63;
	}
}

bool regs_load(struct regs *regs, const char *arch,
	       const struct perfdata_record *record)
{
	u64 mask = record->event->attr.sample_regs_user & INT64_MAX, pc;
	const struct perfdata_sample *sample = &record->sample;

	*regs = (struct regs){
		.arch = regs_find_arch(arch ?: "", sample->user_regs.abi),
		.stack = sample->stack,
		.stack_size = sample->stack_used,
	};
	if (!regs->arch)
		return false;
	for (unsigned int reg = 0; reg < REGS_MAX; reg++) {
		u64 bit = 1ULL << regs_sampled_bit(regs->arch, reg);
		int index = __builtin_popcountll(mask & (bit - 1));

		if (mask & bit)
			regs_set(regs, reg, sample->user_regs.regs[index]);
	}
	return regs_get(regs, regs->arch->pc, &pc) &&
	       regs_get(regs, regs->arch->sp, &regs->stack_start);
}

bool regs_read(struct regs *regs, u64 addr, u64 *value)
{
	size_t word = regs->arch->word;
	u64 offset;

	if (word == 4)
		addr = (u32)addr;
	if (addr < regs->stack_start)
		return false;
	offset = addr - regs->stack_start;
	if (offset > regs->stack_size || regs->stack_size - offset < word) {
		regs->overrun = true;
		return false;
	}
	*value = regs_word(regs, offset);
	return true;
}

void regs_return(struct regs *regs, u64 addr)
{
	regs_set(regs, regs->arch->pc, addr & regs->arch->code_mask);
	regs->returns = true;
}

enum regs_step regs_follow_fp(struct regs *regs)
{
	const struct regs_arch *arch = regs->arch;
	u64 fp, next, addr;

	if (!arch->fp || !regs_get(regs, arch->fp, &fp))
		return REGS_NO_ENTRY;
	if (!fp)
		return REGS_OUTERMOST;
	fp += arch->record;
	if (!regs_read(regs, fp, &next) ||
	    !regs_read(regs, fp + arch->word, &addr))
		return REGS_BROKEN;
	regs->known = 0;
	if (!next || next + arch->record > fp)
		regs_set(regs, arch->fp, next);
	if (arch->record_on_top)
		regs_set(regs, arch->sp, fp + 2 * arch->word);
	regs_return(regs, addr);
	return REGS_STEPPED;
}

/* The registers lie in the order in which a sample has them. */
enum regs_step regs_leave_signal(struct regs *regs)
{
	const struct regs_arch *arch = regs->arch;
	u64 sp, value;

	if (!regs_get(regs, arch->sp, &sp))
		return REGS_BROKEN;
	for (unsigned int reg = 0; reg < REGS_MAX; reg++) {
		u64 index = regs_sampled_bit(arch, reg);

		if (index >= REGS_MAX)
			continue;
		if (!regs_read(regs, sp + arch->sigframe + index * arch->word,
			       &value))
			return REGS_BROKEN;
		regs_set(regs, reg, value);
	}
	regs->returns = false;
	return REGS_STEPPED;
}
