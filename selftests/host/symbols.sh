#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Names from ELF files of each linker and architecture, against objdump's.

. "$(dirname "$0")/../lib/ktap.sh"

ktap_setup() {
	cat >program.c <<-'EOF'
		#include <stdio.h>
		#include <stdlib.h>
		#include <string.h>

		char large[1 << 26];
		static double scale = 1.25;

		static double hidden(int n) { return n * scale + 1e100; }
		int exported(const char *s) { return strlen(s) + hidden(large[5]); }
		__attribute__((section(".far"))) int far_away(int n) { return n * 3; }

		int main(int argc, char **argv)
		{
			printf("%d\n", exported(argv[0]));
			return puts(getenv(argv[0])) + far_away(argc);
		}
	EOF
}

# names BINARY [OPTION]...: the name of each file offset on standard input.
names() {
	binary=$PWD/$1
	shift
	"$WORKLOADS/fake_samples" "$binary" >fake.data
	"$SOFTPMI" script -i fake.data --sysroot / "$@" |
		sed -E 's/^.*: +[0-9a-f]+ (.*) \(.*\)$/\1/; s/\+0x[0-9a-f]+$//'
}

# truth OBJDUMP BINARY REGEX: "offset name" for each instruction, but for
# padding, under the labels that match.
truth() {
	"$1" -dF --no-show-raw-insn "$2" | awk -v wanted="^($3)\$" '
		function hex(text, i, n) {
			for (i = 1; i <= length(text); i++)
				n = n * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
			return n
		}
		/^[0-9a-f]+ <.*File Offset/ {
			name = substr($2, 2, length($2) - 2)
			bias = hex(substr($5, 3, length($5) - 4)) - hex($1)
		}
		/^ *[0-9a-f]+:/ && name ~ wanted && !/nop|int3|xchg|\.\.\./ {
			printf "%x %s\n", hex(substr($1, 1, length($1) - 1)) + bias, name
		}' >truth
}

# agree BINARY FUNCTIONS [OPTION]...: the file "truth" holds, and has that many.
agree() {
	binary=$1
	assert_eq "$2" "$(cut -d' ' -f2 truth | sort -u | grep -c .)" "functions in $1"
	shift 2
	cut -d' ' -f1 truth | names "$binary" "$@" >seen
	cut -d' ' -f2 truth | diff - seen || fail "wrong names in $binary"
}

OWN='main|hidden|exported|far_away'
PLT='(printf|puts|getenv|strlen)@plt'

test_every_linker_pie_or_not() {
	cc -fPIE -c "$SHARED/program.c"
	for linker in bfd gold lld; do
		for pie in -pie -no-pie; do
			cc -fuse-ld="$linker" "$pie" program.o -o "$linker$pie"
			truth objdump "$linker$pie" "$OWN|$PLT"
			agree "$linker$pie" 8
		done
	done
}

test_code_segment_after_a_large_bss() {
	cc -fPIE -c "$SHARED/program.c"
	echo 'SECTIONS { .far ALIGN(4096) : { *(.far) } } INSERT AFTER .bss;' >far.ld
	for linker in bfd lld; do
		cc -fuse-ld="$linker" -Wl,-T,far.ld program.o -o "$linker"
		assert_eq 2 "$(readelf -lW "$linker" | grep -c 'LOAD.* E ')" "code segments"
		truth objdump "$linker" "$OWN"
		agree "$linker" 4
	done
}

test_x86_plt_variants() {
	cc -fcf-protection -Wl,-z,ibtplt,-z,now "$SHARED/program.c" -o ibt
	truth objdump ibt "$PLT|__cxa_finalize@plt"
	agree ibt 5
}

test_plt_entry_of_an_ifunc() {
	cat >ifunc.c <<-'EOF'
		static int quick(void) { return 0; }
		static void *choose(void) { return quick; }
		int chosen(void) __attribute__((ifunc("choose")));
		int main(void) { return chosen(); }
	EOF
	cc ifunc.c -o ifunc
	truth objdump ifunc '.ABS.*@plt'
	sed -i 's/ .*/ chosen@plt/' truth
	agree ifunc 1
}

test_arm64() {
	aarch64-linux-gnu-gcc -c -Wa,-L "$SHARED/program.c"
	aarch64-linux-gnu-gcc -Wl,--discard-none program.o -o plain
	aarch64-linux-gnu-gcc -Wl,-z,force-bti,-z,pac-plt -no-pie program.o -o bti 2>/dev/null
	for binary in plain bti; do
		truth aarch64-linux-gnu-objdump "$binary" "$OWN|$PLT"
		agree "$binary" 8
	done
}

# Every halfword is sampled, so that a marker among the literal pools would show.
test_arm_and_thumb() {
	for mode in arm thumb; do
		arm-linux-gnueabihf-gcc -m"$mode" "$SHARED/program.c" -o "$mode"
		truth arm-linux-gnueabihf-objdump "$mode" "$OWN|$PLT"
		agree "$mode" 8
		arm-linux-gnueabihf-gcc -m"$mode" -Wa,-L -Wl,--discard-none \
			"$SHARED/program.c" -o marked
		readelf -sW marked >symbols
		assert_grep ' \$d$' symbols
		assert_grep ' \.L[0-9]+$' symbols
		seq 0 2 4096 | xargs printf '%x\n' | names marked >seen
		assert_grep '^hidden$' seen
		assert_no_grep '^(\$|\.L)' seen
	done
}

test_riscv() {
	cat >calls.s <<-'EOF'
		.globl first
		.type first, @function
		first: call puts@plt
		.Linner: call getenv@plt
		ret
		.size first, . - first
		unsized: addi a0, a0, 1
		.word 0x12345678
		ret
	EOF
	riscv64-linux-gnu-as -L calls.s -o calls.o
	riscv64-linux-gnu-ld -shared --discard-none calls.o -o calls.so
	truth riscv64-linux-gnu-objdump calls.so "first|.Linner|unsized|$PLT"
	sed -i 's/\.Linner/first/' truth
	agree calls.so 4
}

test_stripped_binary_names_only_what_it_exports() {
	cc -rdynamic "$SHARED/program.c" -o program
	truth objdump program "$OWN"
	strip program
	sed -i 's/hidden/[unknown]/' truth
	agree program 4
}

# split [LDFLAG]: "program", stripped, and "program.dbg".
split() {
	cc "$@" "$SHARED/program.c" -o program
	truth objdump program "$OWN"
	objcopy --only-keep-debug program program.dbg
	strip program
}

assert_unnamed() {
	assert_eq '[unknown]' "$(cut -d' ' -f1 truth | names "$@" | sort -u)"
}

test_debuglink_by_checksum() {
	split -Wl,--build-id=none
	objcopy --add-gnu-debuglink=program.dbg program
	agree program 4
	mkdir .debug
	mv program.dbg .debug
	agree program 4
	echo >>.debug/program.dbg
	assert_unnamed program
}

test_build_id_directory() {
	split -Wl,--build-id=0x0123456789
	mkdir -p debug/.build-id/01
	mv program.dbg debug/.build-id/01/23456789.debug
	assert_unnamed program
	agree program 4 --debug-dir debug
	cc -Wl,--build-id=0x01234567ff "$SHARED/program.c" -o debug/.build-id/01/23456789.debug
	assert_unnamed program --debug-dir debug
}

test_minidebuginfo() {
	split
	xz program.dbg
	cp program cut
	objcopy --add-section .gnu_debugdata=program.dbg.xz program
	agree program 4
	truncate -s -100 program.dbg.xz
	objcopy --add-section .gnu_debugdata=program.dbg.xz cut
	assert_unnamed cut
}

test_cxx_names() {
	echo 'namespace n { struct S { int f(long); }; int S::f(long x) { return x; } }' >s.cc
	c++ -shared -nostdlib s.cc -o s.so
	truth objdump s.so _ZN1n1S1fEl
	agree s.so 1 --no-demangle
	assert_eq 'n::S::f(long)' "$(cut -d' ' -f1 truth | names s.so | sort -u)"
}

test_kallsyms_from_another_boot() {
	printf '%s\n' 'c1000000 T _text' 'c1000100 T one' 'c1000200 t two' \
		'c1000300 D data' >kallsyms
	printf '%s\n' 1ff 200 300 |
		"$WORKLOADS/fake_samples" '[kernel.kallsyms]_text' c5000000 >fake.data
	run 0 "$SOFTPMI" script -i fake.data --kallsyms kallsyms
	assert_eq 'one+0xff two+0x0 [unknown]' "$(awk '{ print $(NF - 1) }' out | xargs)"
	run 0 "$SOFTPMI" report -i fake.data
	assert_grep '^100.00%.*\[unknown\]$' out
	assert_grep 'another kernel was recorded' err
	assert_grep 'hint:.*--kallsyms' err
}

test_damaged_binaries_do_no_harm() {
	cc "$SHARED/program.c" -o whole
	truth objdump whole "$OWN"
	size=$(wc -c <whole)
	for cut in 10 100 5000 $((size - 500)); do
		head -c "$cut" whole >program
		assert_unnamed program
	done
	# Each field of the later section headers in turn.
	for at in $(seq $((size - 256)) 4 $((size - 4))); do
		cp whole program
		printf '\377\377\377\177' | dd of=program bs=1 seek="$at" conv=notrunc status=none
		assert_eq 1 "$(echo 1000 | names program | wc -l)" "lines with byte $at changed"
	done
	mkfifo fifo
	assert_unnamed fifo
}

ktap_main "$@"
