#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# "softpmi top" on a board's serial port, which knows neither its size nor more
# than a VT100 does.
# tier: ci

. "$(dirname "$0")/../lib/ktap.sh"
. "$(dirname "$0")/../lib/recording.sh"
. "$(dirname "$0")/../lib/terminal.sh"

PICTURES=6
# What 9600 baud carries in the two seconds between pictures.
BUDGET=1920

test_pictures_fit_a_slow_vt100() {
	run 0 "$VM" --icount --console console -- "
		insmod /modules/softpmi.ko
		two_costs &
		echo BEGIN >/dev/ttyAMA0
		TERM=vt100 softpmi top -e cycles,instructions -d 0.2 --iterations $PICTURES \
			</dev/ttyAMA0 >/dev/ttyAMA0
		printf '\nEND\n' >/dev/ttyAMA0"
	sed '1,/^BEGIN/d; /^END/,$d' console | head -c -2 >sent
	note "$(wc -c <sent) bytes for $PICTURES pictures"
	assert_range 1 $((PICTURES * BUDGET)) "$(wc -c <sent)" "the bytes sent"
	sed 's/\x1b\[[0-9;]*[HJKm]//g' sent | tr -d ' -~' >unknown
	assert_eq 0 "$(wc -c <unknown)" "the bytes that are neither ASCII nor a VT100's"

	trap terminal_close EXIT
	terminal_open 80 24
	terminal_type 'cat sent; read -r line'
	terminal_await '^ +[0-9.]+% ' 23
	terminal_await '^ +([5-9][0-9]|100)\.[0-9]% +([5-9][0-9]|100)\.[0-9]% .* in_spin$' 6
	assert_grep '^>1 cycles: .* module route$' screen
}

ktap_main "$@"
