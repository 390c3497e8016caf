#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The stress case that suspends the machine. A guest's ports to the host do not
# survive that, so the result comes through the console.
#
# tier: ci

. "$(dirname "$0")/../lib/ktap.sh"

test_sampling_goes_on_after_suspend_to_idle() {
	run 125 "$VM" --board arm64-latest --timeout 400 --console console -- '
		exec >/dev/console 2>&1
		STRESS_SUSPEND=1 /kselftest/softpmi/stress/life_test \
			-r life.the_machine_sleeps_and_wakes
		echo "taint $(($(cat /proc/sys/kernel/tainted) & ~12288))."
		poweroff -f'
	assert_grep 'stopped before the command ended' err
	assert_grep '^# suspend: [1-9][0-9]* turns' console
	assert_grep '^ok 1 life.the_machine_sleeps_and_wakes' console
	# But for being out of the tree, and unsigned.
	assert_grep '^taint 0[.]' console
}

ktap_main "$@"
