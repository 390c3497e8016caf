#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The report and script commands: their errors, their manners on a terminal, and
# their agreement with perf.

. "$(dirname "$0")/../lib/ktap.sh"

ktap_setup() {
	seq 20000 | "$WORKLOADS/fake_samples" /no/such/binary >fake.data
}

test_misuse() {
	for option in '-s size' '-s comm,' '--format xml' '--time 5' '--time 2,1' \
		'--span-scope world' '--percent-limit 101' '--sysroot absent' \
		'--kallsyms .' '--pid x' '--cpu 2-1' operand; do
		# shellcheck disable=SC2086 # an option and its argument
		run 2 "$SOFTPMI" report -i "$SHARED/fake.data" $option
		assert_grep "error: .*'${option##* }'" err
	done
}

test_options_that_clash() {
	for options in '--children --callers f' '--timeline --diff old' \
		'--diff old --format html' '--callees f --format folded' '-i - --diff -'; do
		# shellcheck disable=SC2086 # options and their arguments
		run 2 "$SOFTPMI" report $options
		assert_grep 'error: .*(only one|takes the format)' err
	done
}

test_output_spoils_no_file() {
	cp "$SHARED/fake.data" perf.data
	run 2 "$SOFTPMI" report -o ./perf.data
	cmp perf.data "$SHARED/fake.data"
	echo old >kept
	run 1 "$SOFTPMI" report -e absent -o kept
	assert_eq old "$(cat kept)"
	run 0 "$SOFTPMI" report --format folded -o kept
	assert_eq ':42;[binary] 20000' "$(cat out kept)"
	run 1 "$SOFTPMI" report --format html -o /dev/full
	assert_grep 'cannot write /dev/full: No space left' err
}

test_diff_of_two_files() {
	seq 5000 | "$WORKLOADS/fake_samples" /elsewhere/binary >perf.data
	run 0 "$SOFTPMI" report --diff "$SHARED/fake.data"
	assert_grep '^100.00%  100.00%    \+0.00    -75.0%\* .* binary ' out
	run 1 "$SOFTPMI" report --diff "$SELFTESTS/data/v1.data"
	assert_grep 'no event in common' err
	assert_grep "the old one has 'cycles'" err
}

test_failures_name_their_cause() {
	run 1 "$SOFTPMI" report
	assert_grep 'error: .*perf.data' err
	run 1 "$SOFTPMI" report -i "$SHARED/fake.data" --span frame
	assert_grep "no span called 'frame'" err
	assert_no_grep . out
	run 1 "$SOFTPMI" report -i "$SHARED/fake.data" --callers f
	assert_grep "no sample has a function called 'f'" err
	assert_grep 'no call chains' err
	run 1 "$SOFTPMI" report -i "$SHARED/fake.data" --cpu 0
	assert_grep 'hint: .*--sample-cpu' err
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

test_closed_pipe_in_each_format() {
	mkfifo pipe
	# A pipe with a writer, whose reader has gone.
	: <pipe &
	exec 3>pipe
	wait
	for format in table json csv folded pprof html; do
		"$SOFTPMI" report -i "$SELFTESTS/data/v1-dwarf.data" --format "$format" >&3 2>err
		assert_no_grep . err
	done
}

# on_terminal COMMAND: leaves what the terminal got in "out".
on_terminal() {
	run "${2:-0}" env -u NO_COLOR TERM=xterm SHELL=/bin/sh script -qec "$1" /dev/null
}

test_colour_is_for_terminals() {
	report="$SOFTPMI report -i $SHARED/fake.data"
	escape=$(printf '\033')
	on_terminal "$report"
	assert_grep "^$escape\[31m100.00%" out
	assert_grep "$escape\[33mwarning" out
	for plain in "NO_COLOR=1 $report" "TERM=dumb $report" "$report 2>&1 | cat" \
		"$report -q --format json"; do
		on_terminal "$plain"
		assert_grep '100.00%|"share": 1,' out
		assert_no_grep "$escape" out
	done
	on_terminal "$report --format pprof" 2
	assert_grep 'not for a terminal' out
}

# The first part is more than a pipe holds, so the pause falls within the reading.
test_progress_is_for_terminals() {
	slowly="{ head -c 300000; sleep 0.6; cat; } <$SHARED/fake.data | $SOFTPMI report -i -"
	on_terminal "$slowly >table"
	assert_grep "reading, 0\.[0-9] MB$(printf '\r +\r')softpmi: .*warning" out
	on_terminal "$slowly 2>messages; $slowly -q"
	assert_no_grep reading messages
	assert_no_grep reading out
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
