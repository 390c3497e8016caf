#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# "softpmi source", and how "softpmi record" uses sources, permits and takeover.
# vm: --icount
# boards: arm64 arm64-6.1 riscv64
# tier: ci

. "$(dirname "$0")/../lib/ktap.sh"
. "$(dirname "$0")/../lib/guest.sh"
. "$(dirname "$0")/../lib/recording.sh"

sysfs=/sys/bus/event_source/devices/softpmi
paranoid=/proc/sys/kernel/perf_event_paranoid
work="$WORKLOADS/raise 0 20000000"
# To judge a share. In the shorter run, one stray sample can have a tenth of the weight.
long_work="$WORKLOADS/raise 0 200000000"

# A module with no sources, and the paranoid level $1 until the case ends.
start() {
	module_unload softpmi
	module_load softpmi oracle_pmu
	level=$(cat "$paranoid")
	trap 'echo "$level" >$paranoid' EXIT
	echo "${1:-2}" >"$paranoid"
}

# assert_in_raise EVENT: that function causes all its events. For so short a loop, the
# promised overlap is 90.
assert_in_raise() {
	assert_share_near 100 10 33 "$1" in_raise
}

sources() {
	"$SOFTPMI" source list --format json | grep '"id"' >sources || :
}

no_sources() {
	sources
	[ ! -s sources ]
}

# user_route ROUTE EVENT [OPTION]: an ordinary user's recording takes that route.
user_route() {
	run 0 as_user "$SOFTPMI record -B ${3-} -e $2 true"
	assert_grep ": $1 route" err
}

test_add_list_record_remove() {
	needs_counter cycles instructions
	start
	run 0 "$SOFTPMI" source add word oracle/event=0/ --scale 0.5 --unit 'fur "longs"'
	assert_eq '0.5 fur "longs"' "$(cat "$sysfs"/events/word.scale) $(cat "$sysfs"/events/word.unit)"
	run 0 "$SOFTPMI" source add user-cycles cycles:u
	run 0 "$SOFTPMI" source list
	assert_grep '^ +1 +word +oracle/config=0/ +- +0.5 fur "longs" each$' out
	assert_grep '^ +2 +user-cycles +cycles:u ' out
	sources
	assert_grep '"name": "word", .*"pmu": "oracle", "scale": 0.5, "unit": "fur \\"longs\\"", "permits": \[\], "shared": false' sources
	run 0 "$SOFTPMI" list word
	assert_grep '^softpmi/word/ +module ' out

	# shellcheck disable=SC2086 # a command
	record -e softpmi/word/,user-cycles $long_work
	assert_eq 200000000 "$(event softpmi/word/ count)"
	assert_grep '"name": "softpmi/word/",.*"scale": 0.5' report.json
	assert_in_raise softpmi/word/
	event_lines user-cycles >user
	assert_grep in_raise user
	assert_no_grep kernel.kallsyms user

	run 0 "$SOFTPMI" source remove word
	run 0 "$SOFTPMI" source remove 2
	no_sources
	run 2 "$SOFTPMI" record -e softpmi/word/ true
}

test_scale_and_unit_come_from_sysfs() {
	start
	run 0 "$SOFTPMI" source add energy oracle_power/energy-pkg/
	assert_grep "'-a -e softpmi/energy/'" err
	sources
	assert_grep '"event": "oracle_power/energy-pkg/",.*"scale": 2.328306436538696[0-9]?e-10, "unit": "Joules",.*"shared": true' sources
	run 0 "$SOFTPMI" list softpmi/energy
	assert_grep '^softpmi/energy/ +module .*needs -a' out
}

test_refusals() {
	needs_counter cycles instructions
	start
	run 0 "$SOFTPMI" source add taken cycles
	while IFS='|' read -r status text args; do
		# shellcheck disable=SC2086 # a list of arguments
		run "$status" "$SOFTPMI" source $args
		assert_grep "error: .*$text" err
		assert_grep 'hint: ' err
	done <<-EOF
		2|a generic event|add cycles instructions
		2|a generic event|add l1-dcache-loads cycles
		2|another PMU|add energy-pkg cycles
		2|raw event code|add read cycles
		2|a term|add window cycles
		2|a term|add period cycles
		2|no name|add hw_mine cycles
		2|no name|add ../x cycles
		2|no name|add a2345678901234567890123456789012 cycles
		2|unknown event|add mine nothing
		2|not how to sample|add mine cycles/period=9/
		2|is 2 events|add mine cycles,instructions
		2|positive number|add mine cycles --scale inf
		2|printable|add mine cycles --unit µJ
		2|does not take --revoke|add mine cycles --revoke
		2|neither user nor kernel|permit cycles:h
		2|takes NAME and EVENT|add mine
		2|the actions are|frobnicate
		1|of that name|add taken instructions
		1|no such counter|add mine oracle/event=99/
		1|cannot be a source|add mine mem:0x1000
		1|no source|remove mine
	EOF
	for args in 'add mine cycles' 'permit cycles' 'permit taken' 'remove taken'; do
		run 1 as_user "$SOFTPMI source $args"
		assert_grep 'no permission' err
	done
	run 0 as_user "$SOFTPMI source list"
	assert_eq 2 "$(wc -l <out)" "the lines of the list"
	module_unload softpmi
	run 1 "$SOFTPMI" source list
	assert_grep 'not loaded' err
}

# The command that record names is run as it stands.
follow_advice() {
	advice=$(sed -n "s/.*have root run 'softpmi \(source permit .*\)'$/\1/p" err)
	# shellcheck disable=SC2086 # a list of arguments
	run 0 "$SOFTPMI" ${advice:?}
}

test_permit_opens_the_module_route() {
	needs_filter
	needs_counters_without_pmi
	start 2
	user_route group cycles/name=mine/
	assert_grep "'softpmi source permit cycles:u'" err
	follow_advice
	user_route module cycles
	user_route module softpmi/hw_cycles/
	user_route group instructions

	echo 1 >"$paranoid"
	user_route group cycles
	follow_advice
	user_route module cycles
	user_route group cycles:k
	sources
	assert_grep '"name": null, "event": "cycles",.*"permits": \["u", "uk"\]' sources

	run 0 "$SOFTPMI" source permit --revoke cycles:uk
	user_route group cycles
	user_route module cycles:u
	run 0 "$SOFTPMI" source permit --revoke cycles
	user_route group cycles:u
	no_sources
}

# user_outcome ARGUMENTS: prints the route of an ordinary user's recording, and
# whether it has samples in the kernel.
user_outcome() {
	rm -f perf.data*
	if as_user "$SOFTPMI record -B $1 dd if=/dev/zero of=/dev/null bs=64k count=300" 2>err; then
		analyse -s dso
		printf %s "$(pick route <report.json)"
		grep -q kernel.kallsyms report.json && echo +kernel || echo
	else
		grep -q 'error: .*no permission' err && echo refused
	fi
}

test_permit_gives_no_more_than_the_paranoid_level() {
	needs_filter
	needs_counters_without_pmi
	start
	for route in group module; do
		while read -r now wanted; do
			echo "$now" >"$paranoid"
			# Only Debian's and Android's kernels know the level 3.
			[ "$now" -lt 3 ] || grep -qi debian /proc/version || continue
			assert_eq "$wanted" "$(for args in '-e cycles' '-e cycles:k' '-a -e cycles' \
				'-a -e oracle_power/energy-pkg/'; do
				user_outcome "$args"
			done | xargs)" "the outcomes at level $now"
		done <<-EOF
			3 refused refused refused refused
			2 $route refused refused refused
			1 $route+kernel $route+kernel refused refused
			0 $route+kernel $route+kernel $route+kernel $route+kernel
			-1 $route+kernel $route+kernel $route+kernel $route+kernel
		EOF
		run 0 "$SOFTPMI" source permit cycles,oracle_power/energy-pkg/
		assert_grep 'warning: .*energy-pkg.*users will see what everything' err
	done
}

test_named_source_as_an_ordinary_user() {
	start 2
	run 0 "$SOFTPMI" source add word oracle/event=0/
	for route in group module; do
		run 0 as_user "$SOFTPMI record -e softpmi/word/ $long_work"
		analyse
		assert_eq "$route" "$(event softpmi/word/u route)"
		assert_in_raise softpmi/word/u
		run 0 "$SOFTPMI" source permit word
		assert_no_grep warning err
	done
	sources
	assert_grep '"name": "word",.*"permits": \["u", "k", "uk"\]' sources
}

test_permit_for_a_counter_that_cannot_filter() {
	start 2
	run 1 as_user "$SOFTPMI record -e oracle_nofilter/event=0/ true"
	follow_advice
	assert_grep 'warning: .*kernel counts' err
	user_route module oracle_nofilter/event=0/
}

test_record_defines_what_it_needs() {
	start 2
	name=oracle/event=0,config1=7/
	record -B -e "$name" sh -c "$SOFTPMI source list; $work"
	assert_grep 'oracle/config=0,config1=0x7/ .*temporary' out
	assert_eq module "$(event "$name" route)"
	assert_eq 20000000 "$(event "$name" count)"
	no_sources

	run 137 "$SOFTPMI" record -B -e "$name" sh -c "$SOFTPMI source list; kill -KILL \$PPID"
	assert_grep temporary out
	await no_sources

	rm perf.data*
	user_route group "$name"
	follow_advice
	user_route module "$name"
	user_route group oracle/event=0,config1=8/
}

test_takeover_is_not_taken_for_an_interrupt() {
	needs_counters_without_pmi
	start
	run 1 "$SOFTPMI" record --route pmi -e cycles true
	assert_grep 'cannot interrupt' err
	echo force >"$sysfs"/takeover
	trap 'echo auto >$sysfs/takeover; echo "$level" >$paranoid' EXIT
	run 0 "$SOFTPMI" record -B -e cycles,page-faults true
	assert_grep 'cycles: module route, because takeover is forced' err
	assert_grep 'page-faults: pmi route' err
}

test_interrupt_that_never_comes() {
	needs_filter
	start
	# The first counts by itself; the second is quiet until the work starts.
	for name in oracle_mute/event=2/ oracle_mute/event=0/; do
		# shellcheck disable=SC2086 # a command
		record -e $name $long_work
		assert_grep 'module route, because .*interrupt never comes' err
		assert_in_raise "$name"
	done
	# shellcheck disable=SC2086 # a command
	run 0 "$SOFTPMI" record -B --route pmi -e $name $work
	assert_grep 'counted 20000000 but gave no sample' err
	module_unload softpmi
	run 0 "$SOFTPMI" record -B -e "$name" true
	assert_grep 'group route, because .*interrupt never comes' err
	# No counter of that PMU moves in user space, so nothing is proven.
	run 0 "$SOFTPMI" record -B -e "${name}u" true
	assert_grep 'pmi route' err
	assert_no_grep warning err
}

ktap_main "$@"
