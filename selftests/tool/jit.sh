#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Node's JIT code, sampled through the module.
#
# vm: --package nodejs
# boards: arm64
# tier: ci

. "$(dirname "$0")/../lib/ktap.sh"
. "$(dirname "$0")/../lib/guest.sh"

test_node_through_the_module() {
	command -v node >/dev/null || skip 'needs node'
	module_load softpmi
	cat >hot.js <<-'EOF'
		function hotLoop(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; }
		for (let i = 0; i < 60; i++) globalThis.sum = hotLoop(1e6);
	EOF
	run 0 "$SOFTPMI" record --route module -e cycles:u -F 500 node --perf-prof hot.js
	assert_no_grep jitdump err
	rm jit-*.dump
	run 0 "$SOFTPMI" script -G
	assert_range 20 1000000 "$(grep -c 'hotLoop .*hot.js' out)" 'samples in hotLoop'
}

ktap_main "$@"
