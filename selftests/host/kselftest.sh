#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The recipe of Documentation/kernel-ci.md: the installed collection passes on a
# board that has nothing but busybox, whatever its counters can do.
#
# tier: ci
# limit: 1800

. "$(dirname "$0")/../lib/ktap.sh"

ktap_setup() {
	mkdir root
	run 0 env LDFLAGS=-static "$SELFTESTS/setup" make arm64 BUILD="$PWD/build" \
		INSTALL_PATH="$PWD/root/kselftest" module oracle kselftest_install
	install -D -t root/modules build/softpmi.ko build/oracle_pmu.ko
}

# alone COMMAND VM-OPTION...: runs it in a root with busybox and the recipe's files.
alone() {
	command=$1
	shift
	run 0 "$VM" "$@" --put "$SHARED/root" -- "
		set -e
		mount --bind root root
		cd root
		mkdir -p bin dev etc proc sys tmp
		cp /bin/busybox bin
		cp /etc/passwd /etc/group etc
		for dir in dev proc sys tmp; do mount --rbind /\$dir \$dir; done
		chroot . /bin/busybox --install -s /bin
		# As switch_root does: a plain chroot forbids user namespaces.
		exec unshare -m sh -c 'mount --move . / &&
			exec env -i PATH=/bin chroot . /bin/sh -c \"\$0\"' '$command'"
}

# passes LEAST REGEX: each program whose name matches ran and did not fail, and at
# least LEAST cases passed.
passes() {
	grep -B 6 '^# not ok' out || :
	assert_no_grep '^(# )?not ok|Bail out' out
	assert_eq "$(grep -Ec "$2" "$SHARED/root/kselftest/kselftest-list.txt")" \
		"$(grep -c '^ok [0-9]* selftests: softpmi/' out)" 'the programs that ran'
	passed=$(grep '^# ok ' out | grep -cv '# SKIP')
	note "$passed cases passed"
	assert_range "$1" 1e6 "$passed" 'the cases that passed'
}

test_with_a_pmi() {
	alone /kselftest/run_kselftest.sh --icount --pmi
	passes 250 .
}

# On the other two machines, the matrix runs the rest.
test_without_a_pmi() {
	alone '/kselftest/run_kselftest.sh -t softpmi/kmod:conform_test \
		-t softpmi/tool:record_pmi.sh -t softpmi/tool:report.sh' --icount
	passes 14 'conform|record_pmi|report'
}

test_without_counters() {
	run 0 "$VM" --board x86_64 --icount -- '/kselftest/run_kselftest.sh -c softpmi/tool'
	passes 10 /tool:
}

test_a_program_that_cannot_run_exits_with_4() {
	alone 'rm -r /modules; cd /kselftest/softpmi
		for test in kmod/count_test kmod/abi.sh; do ./$test; echo status $?; done'
	assert_eq 2 "$(grep -c '^1\.\.0 # SKIP .* not installed' out)" 'the reasons'
	assert_eq 2 "$(grep -c '^status 4$' out)" 'the exits with 4'
}

ktap_main "$@"
