#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Runs the commands of Documentation/tutorial.md, and checks the story that it tells.
# tier: ci

. "$(dirname "$0")/../lib/ktap.sh"
. "$(dirname "$0")/../lib/recording.sh"

INSTALL='set -e; exec 2>&1; dir=/lib/modules/$(uname -r)/updates
	mkdir -p $dir; cp /modules/softpmi.ko $dir; depmod'

# Runs the board's commands so far in one boot. A board would have kept its module.
boot() {
	[ -s commands ] || return 0
	"$VM" --model --put matrix --get . -- "$INSTALL; $loaded
		$(cat commands)"
	! grep -q '^modprobe softpmi' commands || loaded='modprobe softpmi'
	: >commands
}

follow() {
	loaded=
	while read -r prompt command; do
		case $prompt in
		'board#') printf '%s\n' "$command" >>commands ;;
		'host$') boot && PATH=${SOFTPMI%/*}:$PATH sh -ec "$command" 2>&1 ;;
		esac </dev/null || fail "at or before: $command"
	done <"$TOP/Documentation/tutorial.md"
}

# annotate's fit counts turns of the loop, which take 7 ns, by a clock with steps of 16.
# So a window's turns are off by 0.93, where the load's place in it changes them by 0.40.
# That ratio, over the root of the windows, is the fit's standard error. Ten points more
# are for a known error: in the mean it traces 90% of this loop's misses.
assert_load_is_found() {
	windows=$(sed -n 's/^\[1\] .*: \([0-9,]*\) samples.*/\1/p' seen | tr -d ,)
	traced=$(sed -n 's/.* \([0-9]*\)% traced to its instruction.*/\1/p' seen)
	assert_within 100 "10 + 5 * 100 * 0.93 / 0.40 / root($windows)" 0 "$traced" 'what is traced'

	grep -E '% +[0-9a-f]+:  ' seen | sort -rn | head -n 1 >hottest
	assert_grep '% +1[34]\.[0-9]+% .* ldr +q' hottest
	load=$(awk '{ print $1 + 0 }' hottest)
	assert_range $((traced - 1)) 100 "$load" "the load's share"
	assert_range "$load" 100 "$(awk '$3 == "matrix.c:21" { print $1 + 0 }' seen)" "its line's"
}

test_counts_finds_the_load_fixes_and_gates() {
	# The compiler puts this name into the binary, and any change to that makes the
	# guest take another course.
	cd -L /proc/self/cwd
	cp "$TOP/Documentation/examples/matrix.c" .
	follow | tee seen >&2
	assert_no_grep '^FAIL|warning:.*(matrix|model)' seen
	assert_grep '^ +33,[0-9,]+ +model/cache-misses/u ' seen
	assert_grep 'Fix: modprobe softpmi' seen
	assert_grep '^ *9[0-9.]+% .* multiply$' seen
	assert_load_is_found

	assert_eq 1 "$(grep '^checksum' seen | sort -u | wc -l)" "the number of different answers"
	assert_grep ' -7[0-9]\.[0-9]%\* .* multiply$' seen
	assert_grep '^Gate passed: model/cache-misses/u ' seen
	assert_grep '^Gate failed: model/cache-misses/u changed by \+[23][0-9]{2}\.' seen
	assert_grep '^status 3$' seen
	assert_grep multiply before.html
}

ktap_main "$@"
