#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# "make static" for the architecture of each board: small, and able to do the whole
# job there in a root that has nothing else.
# tier: ci
# limit: 1800

. "$(dirname "$0")/../lib/ktap.sh"

MAX_BYTES=2000000

# check BOARD EVENT
check() {
	run 0 "$SELFTESTS/setup" make "$1" BUILD="$PWD/b" static
	note "$1: $(wc -c <b/softpmi-static) bytes"
	assert_range 1 "$MAX_BYTES" "$(wc -c <b/softpmi-static)" "the size"
	readelf -lSW b/softpmi-static >headers
	assert_no_grep 'INTERP|DYNAMIC|\.symtab|\.debug_' headers
	run 0 "$VM" --board "$1" --put b/softpmi-static -- "
		set -e
		mkdir dev proc sys
		for dir in dev proc sys; do mount --bind /\$dir \$dir; done
		insmod /modules/softpmi.ko
		two_costs &
		alone() { chroot . /softpmi-static \"\$@\"; }
		alone doctor
		alone top -e $2 -d 1 --iterations 2 -p \$!
		timeout 3 chroot . /softpmi-static record -z --route module -e $2 -p \$!
		kill \$!
		alone report --format json
		alone report -s srcline 2>&1 || :"
	assert_grep 'softpmi.ko +loaded' out
	assert_grep '^softpmi top: [1-9]' out
	assert_grep '"route": "module"' out
	assert_grep '"symbol": "in_spin"' out
	assert_grep 'built without libdw' out
}

test_arm64() {
	check arm64 cycles
}

test_armhf() {
	check armhf cycles
}

test_riscv64() {
	check riscv64 cycles
}

test_x86_64() {
	check x86_64 cpu-clock
}

ktap_main "$@"
