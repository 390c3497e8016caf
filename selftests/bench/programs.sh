#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Real programs: instructions against a real PMI, and page faults against a
# sample for every fault.
#
# vm: --icount --pmi --perf
set -eu
here=$(dirname "$(realpath "$0")")
. "$here/../lib/guest.sh"
. "$here/../lib/bench.sh"

# take ROUTE EVENT SEED PROFILE: of $program, for $rounds.
take() {
	quietly softpmi record -q --route "$1" -e "$2" -F "$rate" -- \
		"$here/programs" "$program" "$rounds" "$3"
	profile_of perf.data "${2%:u}" >"$4"
}

# enough EVENT SEED: takes "measured", with more $rounds until it is large enough.
enough() {
	while take module "$1" "$2" measured; do
		samples=$(samples_in measured)
		[ "$samples" -lt $SAMPLES ] || break
		[ "$rounds" -lt 100000 ] || fail "too few samples"
		rounds=$((rounds * SAMPLES * 11 / 10 / (samples + 1) + 1))
	done
}

# against EVENT SEED: compares "measured" with two PMI runs on that event.
against() {
	take pmi "$1" "$2" first
	take pmi "$1" "$2" second
	overlap first measured >>"ours.$1"
	overlap first second >>"theirs.$1"
}

instructions() {
	rounds=8 rate=4000
	rm -f ours.* theirs.*
	for seed in $SEEDS; do
		enough instructions "$seed"
		for event in $references; do
			against "$event" "$seed"
		done
	done
	for event in $references; do
		ours=$(mean "ours.$event") theirs=$(mean "theirs.$event")
		name="instructions, $program, points below a second run of the $event PMI"
		if [ "$event" = "${references##* }" ]; then
			row "$name" "$(calc "$theirs - $ours")" '<=' 2 "overlap $ours against $theirs"
		else
			note "$name" "$(calc "$theirs - $ours") (overlap $ours against $theirs); that PMI is faulty"
		fi
	done
}

faults_truth() {
	if command -v perf >/dev/null; then
		set -- perf record -N --no-bpf-event
	else
		set -- softpmi record
	fi
	quietly "$@" -q -m 1024 -e page-faults:u -c 1 -o perf.data -- \
		"$here/programs" "$program" "$rounds" "$seed"
	profile_of perf.data page-faults >truth
	grep -q '"lost": 0,' report.json || fail "the reference lost samples"
}

# About one window in eight holds a fault, so this needs more ticks.
faults() {
	rounds=8 rate=10000
	rm -f ours theirs
	for seed in $SEEDS; do
		enough page-faults:u "$seed"
		faults_truth
		overlap truth measured >>ours
		leader_record page-faults:u "$rate" "$here/programs" "$program" "$rounds" "$seed"
		profile_of leader.data page-faults >leader
		overlap truth leader >>theirs
	done
	ours=$(calc "100 - $(mean ours)") theirs=$(calc "100 - $(mean theirs)")
	row "page faults, $program, error over leader sampling's" \
		"$(calc "$ours / $theirs")" '<=' 0.5 "$ours against $theirs"
}

[ -x "$here/programs" ] || fail "build the tests with static zstd, xz and SQLite libraries"
module_load softpmi
# QEMU raises the overflow of "instructions" only at the next exception, so a loop
# gets few samples and a program's land on its page faults. Under --icount a cycle
# is an instruction, and the cycle counter's interrupt is on time.
references=instructions
"$here/overhead" sample pmi instructions >/dev/null 2>&1 || references='instructions cycles'

for program in zstd xz sqlite; do
	faults
	if [ -n "$(has_pmi)" ]; then
		instructions
	else
		note "instructions, $program" 'no PMI to compare with'
	fi
done
rm -f ours ours.* theirs theirs.* truth measured leader first second messages report.json ./*.data*
