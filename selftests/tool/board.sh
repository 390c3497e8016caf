#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# What every board must do: a right profile through the module, which then unloads.
#
# vm: --icount

. "$(dirname "$0")/../lib/ktap.sh"
. "$(dirname "$0")/../lib/guest.sh"
. "$(dirname "$0")/../lib/recording.sh"

# A scheduler tick is the finest timer that some kernels have.
ms=20 seconds=0.06 hz=4000 rarity=4 least_share=24
grep -q 'hres_active *: 1' /proc/timer_list 2>/dev/null || ms=200 seconds=0.3
# With lockdep, interrupts and system calls would drown so short a run.
[ ! -e /proc/lockdep_stats ] || ms=200 seconds=0.3 hz=500 rarity=256 least_share=18

ktap_setup() {
	module_load softpmi oracle_pmu
}

# Three tasks each work for as long, in a function of their own.
family_check() {
	needs_counter "$1"
	record --route module -F "$hz" -e "$1" "$WORKLOADS/family" "$ms"
	assert_eq module "$(event "$1" route)"
	assert_share "$least_share" 42 "$1" in_main in_thread in_child
	assert_adds_up 85 103 "$1"
}

test_cycles() {
	family_check cycles
}

test_instructions() {
	family_check instructions
}

test_user_space_alone() {
	clock=softpmi/source_type=1,event=0/
	for event in cycles: instructions: $clock; do
		[ "$event" = "$clock" ] || has_counter "${event%:}" || continue
		for modifier in uk u; do
			record --route module -F "$hz" -e "$event$modifier" \
				"$WORKLOADS/call_tree" "$seconds" "$rarity"
			assert_range 30 1e6 "$(event "$event$modifier" samples)" "samples of $event"
			case $modifier in
			u) assert_no_grep kernel.kallsyms report.json ;;
			*) assert_grep kernel.kallsyms report.json ;;
			esac
		done
	done
}

test_call_chains() {
	event=cycles
	has_counter cycles || event=softpmi/source_type=1,event=0/
	record --route module -F "$hz" -g -e "$event" "$WORKLOADS/call_tree" "$seconds" "$rarity"
	# Samples in a node_ function, and those whose chain goes on to main().
	"$SOFTPMI" script | awk '/^[^\t]/ { depth = 0 }
		/^\t/ && !depth++ { nodes += node = $2 ~ /^node_/ }
		/^\t/ && node && $2 ~ /^main\+/ { whole++ }
		/^\t/ && depth > 2 && /kernel/ { kernel++ }
		END { print nodes + 0, whole + 0, kernel + 0 }' >counts
	read -r nodes whole kernel <counts
	assert_range 10 1e6 "$nodes" 'samples in the tree'
	assert_range $((nodes * 8 / 10)) "$nodes" "$whole" 'chains that reach main'
	assert_range 1 1e6 "$kernel" 'callers in the kernel'
}

# Functions that are equally long raise the oracle at 9 : 1 : 0.
test_a_counter_that_is_not_time() {
	run 0 "$SOFTPMI" record -e oracle/event=0/ \
		"$SELFTESTS/bench/phases" three $((ms * ms * 1000)) $((ms * 8)) 1
	read -r heaviest _ <out
	analyse -i perf.data
	assert_share 82 96 oracle/event=0/ "$heaviest"
}

test_the_module_unloads() {
	module_unload softpmi oracle_pmu
	for path in /sys/bus/event_source/devices/softpmi /proc/softpmi /dev/softpmi*; do
		[ ! -e "$path" ] || fail "$path is left"
	done
}

ktap_main "$@"
