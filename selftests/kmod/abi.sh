#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The module's live files against Documentation/ABI, which the collection carries.

. "$(dirname "$0")/../lib/ktap.sh"
. "$(dirname "$0")/../lib/guest.sh"

pmu=/sys/bus/event_source/devices/softpmi

# Leaves "documented", with lines of PATTERN MODE; and "live", with PATH MODE.
ktap_setup() {
	[ "$(id -u)" = 0 ] || skip 'needs root'
	module_load softpmi
	# So that the files of a defined source are there too.
	"$SOFTPMI" source add abi_probe cpu-clock --scale 0.5 --unit ns
	find $pmu/ /proc/softpmi /dev/softpmi* ! -type d ! -type l \
		-exec stat -c '%n %a' {} + |
		grep -Ev "^$pmu/(type|uevent|perf_event_mux_interval_ms|power/.*) " >live
	"$SOFTPMI" source remove abi_probe

	awk '/^What:/ { gsub(/[.]/, "[.]"); gsub(/<[a-z]*>/, "[^/.]*"); paths[n++] = $2 }
		/^\t\t/ && n {
			mode = /^\t\t[(]RW/ ? 644 : /^\t\t[(]RO, root/ ? 400 : /^\t\t[(]RO/ ? 444 : "none"
			for (; n; n--)
				print paths[n - 1], mode
		}' "$SELFTESTS"/ABI/* >documented
}

# matches PATTERN: prints the live files that it describes.
matches() {
	grep "^$1 " "$SHARED/live" || :
}

test_each_documented_file_is_there_with_its_mode() {
	assert_grep max_rate "$SHARED/documented"
	while read -r pattern wanted; do
		matches "$pattern" >found
		[ -s found ] || fail "there is no $pattern"
		while read -r path mode; do
			assert_eq "$wanted" "$mode" "the mode of $path"
		done <found
	done <"$SHARED/documented"
}

test_each_file_is_documented() {
	assert_grep max_rate "$SHARED/live"
	while read -r pattern _; do
		matches "$pattern"
	done <"$SHARED/documented" >known
	if grep -vxFf known "$SHARED/live"; then
		fail 'these are not in Documentation/ABI'
	fi
}

test_each_term_is_documented_with_its_bits() {
	cat "$SELFTESTS"/ABI/* | tr -s '\t\n' '  ' >text
	for file in "$pmu"/format/*; do
		assert_grep " ${file##*/} [(]$(cat "$file")[)]" text
	done
}

test_each_file_is_one_line_and_a_setting_takes_it_back() {
	grep -Ev '^/dev/|abi_probe' "$SHARED/live" >files
	cut -d ' ' -f 1 files | xargs grep -c '' >lines
	assert_no_grep ':([^1]|1.)' lines
	while read -r path mode; do
		[ "$mode" = 644 ] || continue
		read -r value <"$path"
		echo "$value" >"$path"
		assert_eq "$value" "$(cat "$path")" "$path"
	done <files
}

ktap_main "$@"
