#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# That a test cannot pass by accident: the judge, and the shell helpers.

. "$(dirname "$0")/../lib/ktap.sh"

# judged COUNTS STATUS OUTPUT [AWK-OPTION...]
judged() {
	wanted=$1 status=$2 output=$3
	shift 3
	assert_eq "$wanted" "$(printf '%b' "$output" |
		awk -v status="$status" "$@" -f "$SELFTESTS/lib/ktap.awk" | sed 1q)" \
		"the verdict on '$output'"
}

test_cases_are_counted() {
	judged '1 1 1' 1 '1..3\nok 1 a\n# ok 9 log\nnot ok 2 b\nok 3 c # SKIP why\n'
	judged '0 0 1' 4 '1..0 # SKIP why\n'
}

test_silence_and_early_ends_fail() {
	judged '0 1 0' 0 ''
	judged '0 1 0' 0 '1..0\n'
	judged '1 1 0' 0 'ok 1 no plan\n'
	judged '1 1 0' 0 '1..2\nok 1 a\n'
	judged '1 1 0' 139 '1..1\nok 1 a\n'
	judged '1 1 0' '' '1..1\nok 1 a\n'
}

test_a_skip_fails_in_ci_unless_it_is_declared() {
	judged '0 1 0' 0 '1..1\nok 1 a # SKIP\n' -v strict=1
	judged '0 1 0' 0 '1..1\nok 1 a # SKIP\n' -v strict=1 -v may_skip=ab
	judged '0 0 1' 0 '1..1\nok 1 a # SKIP\n' -v strict=1 -v may_skip='b a'
	judged '0 1 1' 0 '1..2\nok 1 a.b # SKIP\nok 2 b.a # SKIP\n' -v strict=1 -v may_skip='a.*'
	judged '0 1 0' 4 '1..0 # SKIP\n' -v strict=1
}

test_each_assertion_can_fail() {
	{
		echo ". '$SELFTESTS/lib/ktap.sh'"
		number=0
		for body in 'false; true' 'run 0 false' 'assert_eq a b' \
			'assert_range 1 2 2.5' 'assert_range 0 2 none' \
			'assert_grep a /dev/null' 'assert_no_grep . /etc/passwd' \
			'assert_no_grep a absent' 'exit 4' 'echo "$unset"'; do
			echo "test_$((number += 1))() { $body; }"
		done
		echo 'ktap_main'
	} >cases.sh
	run 1 sh cases.sh
	assert_eq 10 "$(grep -c '^not ok' out)" 'the number of failures'
}

ktap_main "$@"
