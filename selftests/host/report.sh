#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The report and script commands: their errors, and their agreement with perf.

. "$(dirname "$0")/../lib/ktap.sh"

ktap_setup() {
	seq 20000 | "$WORKLOADS/fake_samples" /no/such/binary >fake.data
}

test_misuse() {
	for option in '-s size' '-s comm,' '--format xml' '--time 5' '--time 2,1' \
		'--span-scope world' '--percent-limit 101' '--sysroot absent' \
		'--kallsyms .' operand; do
		# shellcheck disable=SC2086 # an option and its argument
		run 2 "$SOFTPMI" report -i "$SHARED/fake.data" $option
		assert_grep "error: .*'${option##* }'" err
	done
}

test_failures_name_their_cause() {
	run 1 "$SOFTPMI" report
	assert_grep 'error: .*perf.data' err
	run 1 "$SOFTPMI" report -i "$SHARED/fake.data" --span frame
	assert_grep "no span called 'frame'" err
	assert_no_grep . out
	run 1 sh -c "$SOFTPMI script -i $SHARED/fake.data >/dev/full"
	assert_grep 'No space left' err
}

test_missing_binary_is_explained() {
	run 0 "$SOFTPMI" report -i "$SHARED/fake.data"
	assert_grep 'no symbols for /no/such/binary' err
	assert_grep 'hint: .*--sysroot' err
	run 0 "$SOFTPMI" report -q -i "$SHARED/fake.data"
	assert_eq 1 "$(cat out err | wc -l)" "quiet lines"
}

test_closed_pipe_ends_quietly() {
	{
		"$SOFTPMI" script -i "$SHARED/fake.data" 2>err
		echo $? >status
	} | head -n 1 >out
	assert_eq 0 "$(cat status)" "exit status"
	assert_no_grep . err
}

# Sums the last of some tab-separated fields by the others.
total() {
	awk -F '\t' '{ weight = $NF; $NF = ""; sum[$0] += weight }
		END { for (key in sum) printf "%s%.0f\n", key, sum[key] }' | sort
}

test_corpus_splits_as_in_perf() {
	[ -d "$SOFTPMI_CORPUS" ] || skip "no corpus at $SOFTPMI_CORPUS"
	compared=0
	for file in "$SOFTPMI_CORPUS"/*.data*; do
		"$SOFTPMI" report -q -i "$file" --width 80 >table
		assert_no_grep '.{81}' table
		perf script -f -i "$file" -G --no-itrace -F comm,period,ip,dso 2>/dev/null |
			sed -E 's/^ *(.*[^ ]) +([0-9]+) +[0-9a-f]+ \((.*)\)$/\1\t\3\t\2/' |
			total >wanted
		[ -s wanted ] || continue
		"$SOFTPMI" report -q -i "$file" -s comm,dso --format json |
			jq -r '.events[].rows[] | [.comm, .dso, .weight] | @tsv' | total >seen
		diff wanted seen || fail "$file differs"
		compared=$((compared + 1))
	done
	assert_range 17 100 "$compared" "recordings that perf reads"
}

ktap_main "$@"
