#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Runs the commands of Documentation/tutorial.md, and checks the story that it tells.

. "$(dirname "$0")/../lib/ktap.sh"

INSTALL='set -e; exec 2>&1; dir=/lib/modules/$(uname -r)/updates
	mkdir -p $dir; cp /modules/softpmi.ko $dir; depmod'

# Runs the board's commands so far in one boot. A board would have kept its module.
boot() {
	[ -s commands ] || return 0
	"$VM" --icount --put primes --get . -- "$INSTALL; $loaded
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

test_leads_to_the_line_and_shows_the_gain() {
	cp "$TOP/Documentation/examples/primes.c" .
	follow | tee seen >&2
	assert_no_grep '^FAIL|error:|warning:.*(primes|cycles)' seen
	assert_grep 'Fix: modprobe softpmi' seen
	assert_grep '^cycles +module ' seen
	assert_grep '^ *9[0-9.]+% .* count_primes$' seen
	assert_grep '^ *[3-9][0-9.]+% .* is_prime +.*primes\.c:1[01]$' seen
	assert_grep 'd < n; d\+\+' seen
	assert_eq 2 "$(grep -c '^5133 primes, ' seen)" "the number of right answers"
	assert_grep ' -9[89]\.[0-9]%\* .* count_primes$' seen
	assert_grep count_primes before.html
}

ktap_main "$@"
