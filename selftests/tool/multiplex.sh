#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# More events than counters: the same work has the same weight, on every route.
# vm: --icount
# vm: --icount --pmi
# tier: ci

. "$(dirname "$0")/../lib/ktap.sh"
. "$(dirname "$0")/../lib/guest.sh"
. "$(dirname "$0")/../lib/recording.sh"

# Twice as many as an Arm core has counters for. The first counts cycles.
MANY=r11,r1,r3,r4,r5,r10,r12,r13,r14,r16,r17,r18,r19,r1d

ktap_setup() {
	case $(uname -m) in
	aarch64 | arm*) ;;
	*) skip "the events are Arm's" ;;
	esac
}

# scales ROUTE
scales() {
	record --route "$1" -e r11 "$WORKLOADS/family" 100
	assert_eq 100 "$(running r11)" "the running time of one event"
	assert_no_grep 'had a counter' err
	alone=$(event r11 weight)
	mv perf.data alone.data

	record --route "$1" -e "$MANY" "$WORKLOADS/family" 100
	assert_grep 'r11: had a counter for [0-9]{1,2}% of the time' err
	# It has one turn in two, or in three if the events make three groups; of about 75.
	assert_within '(50 + 33) / 2' '(50 - 33) / 2 + 5 * 50 / root(75)' 100 "$(running r11)" \
		'the running time'
	# The work is even, so scaling leaves only the twentieth that changing turns may take.
	assert_range 95 105 "$(percent "$(event r11 weight)" "$alone")" "the weight"
	assert_adds_up 95 102 r11
	assert_range "$(event r11 weight_low)" "$(event r11 weight_high)" "$alone" \
		"the weight when alone"

	"$SOFTPMI" report --diff alone.data >changes
	assert_grep '^Now: Had a counter for' changes
	assert_no_grep '%[*]' changes
}

test_module_route() {
	module_load softpmi
	scales module
}

test_route_without_the_module() {
	module_unload softpmi
	if cycles_interrupt; then scales pmi; else scales group; fi
}

# beside_another ROUTE [OPTION]...: the same work twice, the second time while another
# profiler wants all counters. One factor for both would give the second a third.
beside_another() {
	route=$1
	shift
	cp "$WORKLOADS/family" alone
	cp "$WORKLOADS/family" beside
	record --route "$route" -e r11 "$@" sh -c \
		"./alone 200; $SOFTPMI stat -o counts -e ${MANY#r11,} ./beside 200"
	assert_range 50 90 "$(running r11)" 'the running time'
	assert_no_grep 'missed [0-9]{2}' err
	"$SOFTPMI" report -q -s comm -c alone,beside >rows
	share=$(awk '$NF == "beside" { print $1 + 0 }' rows)
	note "$route $*: the second has $share%"
	# A twentieth is for changing turns, and 50 ms of about 1.5 s for the stretch with both.
	assert_range 46 54 "$share" "the second's share"
}

test_another_profiler_comes_and_goes() {
	module_load softpmi
	beside_another module
	beside_another module --overwrite -m 8M
	module_unload softpmi
	if cycles_interrupt; then beside_another pmi; else beside_another group; fi
}

# Reads the rate of r11 from a picture of "top".
top_rate() {
	"$SOFTPMI" top --stdio -d 0.3 --iterations 1 --route module -e "$1" -p "$2" >picture
	sed -n 's,.* r11: \([0-9.]*\)\([MG]\) .*,\1 \2,p' picture |
		awk '{ print $1 * ($2 == "G" ? 1000 : 1) }'
}

test_top_scales_its_rates() {
	module_load softpmi
	sh -c 'while :; do :; done' &
	alone=$(top_rate r11 $!)
	among=$(top_rate r11,r1,r3,r4,r5,r10,r12,r13 $!)
	kill $!
	# A twentieth is for changing turns, and another for top, if it shares the loop's CPU.
	assert_within 100 10 75 "100 * $among / $alone" 'the rate'
}

test_a_user_is_told_of_their_own_throttling() {
	module_load softpmi
	saved=$(sysctl -n kernel.perf_event_paranoid)
	trap 'sysctl -qw kernel.perf_event_paranoid="$saved"' EXIT
	sysctl -qw kernel.perf_event_paranoid=2
	"$SOFTPMI" source permit cycles
	run 0 as_user "$SOFTPMI record --route module -o - -e cycles:u -c 1000 $WORKLOADS/family 5"
	assert_grep 'softpmi.ko throttled [0-9]+ ticks' err
}

ktap_main "$@"
