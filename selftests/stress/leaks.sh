#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Runs after the stress programs, in their boot.
#
# vm: --cpus 4
# boards: arm64-debug

. "$(dirname "$0")/../lib/ktap.sh"
. "$(dirname "$0")/../lib/guest.sh"

kmemleak=/sys/kernel/debug/kmemleak

test_nothing_is_left_of_the_module() {
	[ -w "$kmemleak" ] || skip 'needs kmemleak'
	module_unload softpmi oracle_pmu
	# It reports an object that is five seconds old, and unchanged in two scans.
	sleep 5
	echo scan >"$kmemleak"
	echo scan >"$kmemleak"
	cat "$kmemleak"
	assert_no_grep . "$kmemleak"
}

# After its first finding, or when a table is full, it checks nothing more.
test_lockdep_was_on_throughout() {
	[ -r /proc/lockdep_stats ] || skip 'needs lockdep'
	assert_grep 'debug_locks: +1$' /proc/lockdep_stats
}

ktap_main "$@"
