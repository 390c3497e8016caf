#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# "softpmi doctor" on whatever machine this is. tool/doctor.sh knows its board.

. "$(dirname "$0")/../lib/ktap.sh"

test_json_says_what_list_and_the_table_do() {
	run 0 "$SOFTPMI" doctor --format json
	mv out doctor.json
	assert_eq "$(uname -r) $(cat /proc/sys/kernel/perf_event_paranoid)" \
		"$(jq -r '"\(.kernel) \(.permissions.paranoid)"' doctor.json)"
	run 0 "$SOFTPMI" list --format json hw cache pmu
	assert_eq "$(jq -c '[.events[] | select(.name | startswith("softpmi/") | not) |
		[.name, .route]]' out)" "$(jq -c '[.counters[] | [.name, .route]]' doctor.json)"
	run 0 "$SOFTPMI" doctor
	assert_eq "$(jq '.problems | length' doctor.json)" "$(grep -c '^  \* ' out || :)" \
		"the number of problems"
}

test_misuse() {
	run 2 "$SOFTPMI" doctor --format xml
	run 2 "$SOFTPMI" doctor cycles
}

ktap_main "$@"
