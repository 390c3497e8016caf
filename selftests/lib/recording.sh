# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
#
# Makes recordings and asks questions of them, with nothing but busybox. Needs
# ktap.sh.

# record ARGUMENT...: "softpmi record", which must succeed, and then "analyse".
# Its messages are left in the file "err".
record() {
	run 0 "$SOFTPMI" record "$@"
	analyse -i perf.data
}

# analyse [REPORT-ARGUMENT...]: the questions below are about this report.
analyse() {
	"$SOFTPMI" report --format json "$@" >report.json
}

# pick KEY: prints the sum of a number in the JSON lines on standard input, or
# the last value of a string.
pick() {
	awk -v key="\"$1\": " '(at = index($0, key)) {
		value = substr($0, at + length(key))
		if (value ~ /^"/) {
			split(value, parts, "\"")
			text = parts[2]
		}
		sum += value
	}
	END { if (text != "") print text; else printf "%.0f\n", sum }'
}

# event_lines NAME: the line of an event, and its rows.
event_lines() {
	awk -v name="{\"name\": \"$1\"," \
		'/^ *[{]"name": / { on = index($0, name) } on' report.json
}

# event NAME KEY: such as its route, samples, weight or count.
event() {
	event_lines "$1" | head -n 1 | pick "$2"
}

# running EVENT: prints the percentage of the time in which it had a counter.
running() {
	event_lines "$1" | sed -n '1s/.*"running": \([0-9.]*\).*/\1/p' | awk '{ print 100 * $1 }'
}

# symbol EVENT SYMBOL [KEY]: the weight, or KEY, of a function.
symbol() {
	event_lines "$1" | grep -F "\"symbol\": \"$2\"" | pick "${3:-weight}"
}

lost() {
	head -n 1 report.json | pick lost
}

# percent PART WHOLE
percent() {
	awk -v part="$1" -v whole="$2" 'BEGIN { print whole ? 100 * part / whole : "none" }'
}

# assert_share LOW HIGH EVENT SYMBOL...: each has that percentage of the weight.
assert_share() {
	share_low=$1 share_high=$2 share_event=$3
	shift 3
	for share_symbol; do
		assert_range "$share_low" "$share_high" \
			"$(percent "$(symbol "$share_event" "$share_symbol")" \
				"$(event "$share_event" weight)")" \
			"the share of $share_symbol in $share_event"
	done
}

# assert_adds_up LOW HIGH EVENT: its weights, as a percentage of its count.
assert_adds_up() {
	assert_range "$1" "$2" "$(percent "$(event "$3" weight)" "$(event "$3" count)")" \
		"the weight of $3 as a percentage of its count"
}

# The bounds below follow from the number of samples. Chance gets five standard
# deviations, and room for the long tail of few samples: kmod/chance.h says why.

# A board's busybox may have been built without sqrt().
AWK_ROOT='function root(x,  r, i) {
	for (r = x + 1; i < 60; i++)
		r = (r + x / r) / 2
	return r
}'

# assert_within WANTED MARGIN FAULT SEEN WHAT: each number may be an expression of
# awk's. The margin must rule out FAULT, which is what the fault in question would give.
assert_within() {
	# shellcheck disable=SC2046 # four numbers
	set -- $(awk "$AWK_ROOT BEGIN { printf \"%f %f %f %f\", ($1), ($2), ($3), ($4) }") "$5"
	[ $# -eq 5 ] || fail "there is nothing to judge $1 by"
	note "$(printf '%s: %g, for %g +- %.3g' "$5" "$4" "$1" "$2")"
	awk "BEGIN { exit !($1 - $2 <= $4 && $4 <= $1 + $2) }" || fail "$5 is $4, not within $2 of $1"
	awk "BEGIN { exit !($3 < $1 - $2 || $3 > $1 + $2) }" ||
		fail "$5: a margin of $2 cannot tell $1 from $3"
}

# assert_ticks LEAST MOST SEEN WHAT: ticks in a time that is between so many intervals.
assert_ticks() {
	assert_within "($1 + $2) / 2" "($2 - $1) / 2 + 5 * root($2 / 12) + 1" "$1 / 2" "$3" "$4"
}

# assert_equal_shares EVENT SYMBOL...: of tasks that work for equally long, as those
# of "family" do, each has an equal part of their weight. With their start and their
# system calls, the rest has a quarter at most, or $others_percent.
#
# A task runs for whole intervals at a time. So the number of its ticks varies by the
# jitter (a twelfth for each tick) and by where its turns end (a sixth for each, at
# most). Two points are for the tasks, which each stop up to a millisecond late.
assert_equal_shares() {
	equal_event=$1 equal_weight=0 equal_samples=0
	shift
	for equal_symbol; do
		equal_weight=$((equal_weight + $(symbol "$equal_event" "$equal_symbol")))
		equal_samples=$((equal_samples + $(symbol "$equal_event" "$equal_symbol" samples)))
	done
	assert_range $((100 - ${others_percent:-25})) 100 \
		"$(percent $equal_weight "$(event "$equal_event" weight)")" "their share of $equal_event"
	for equal_symbol; do
		assert_within "100 / $#" \
			"2 + 100 * (5 * root($equal_samples / $# / 4 * (1 - 1 / $#)) + 2) / $equal_samples" 0 \
			"100 * $(symbol "$equal_event" "$equal_symbol") / $equal_weight" \
			"$equal_symbol in $equal_event"
	done
}

# assert_share_near PERCENT ALLOWED FAULT EVENT SYMBOL: for a function that ticks hit at
# random. ALLOWED points are for a known error. Its samples are taken to weigh about
# the same, and so are the others.
assert_share_near() {
	near_share="($(symbol "$4" "$5") / $(event "$4" weight))"
	near_in=$(symbol "$4" "$5" samples)
	near_out=$(($(event "$4" samples) - near_in))
	# What one sample of the function adds to its share, and what another takes.
	near_up="((100 - $1) * $near_share / $((near_in > 0 ? near_in : 1)))"
	near_down="($1 * (1 - $near_share) / $((near_out > 0 ? near_out : 1)))"
	assert_within "$1" "$2 + 5 * root($near_in * $near_up * $near_up + \
		$near_out * $near_down * $near_down) + 4 * ($near_up > $near_down ? $near_up : $near_down)" \
		"$3" "100 * $near_share" "$5 in $4"
}

# assert_whole EVENT: its weights are its count. Each task or CPU has a timer, whose
# first and last interval may be off; "family" has three tasks. One per cent is for
# cycles that exclude a mode, which Documentation/module.md promises no better.
assert_whole() {
	assert_within 100 "1 + 100 * 1.5 * ($(nproc) + 2) / $(event "$1" samples)" 67 \
		"100 * $(event "$1" weight) / $(event "$1" count)" "the weight of $1 over its count"
}

# periods EVENT [SCRIPT-ARGUMENT...]: prints each sample's weight.
periods() {
	periods_event=$1
	shift
	"$SOFTPMI" script -G -F +period "$@" | awk -v name="$periods_event:" '{
		for (i = 2; i <= NF; i++)
			if ($i == name)
				print $(i - 1)
	}'
}

# await COMMAND...: until it succeeds, for at most a minute.
await() {
	await_tries=1200
	until "$@"; do
		await_tries=$((await_tries - 1))
		[ $await_tries -gt 0 ] || fail "waited in vain for: $*"
		sleep 0.05
	done
}

# recorder_catches_up: prints a command for the recorded shell, which waits until a
# CPU that came or went has been dealt with. That can take two of the recorder's checks,
# and it makes one whenever it wakes 0.2 s or more after the last.
recorder_catches_up() {
	# shellcheck disable=SC2016 # for that shell
	echo 'for _ in 1 2 3; do
		sleep 0.25
		asleep=$(grep ^voluntary /proc/$PPID/status)
		while grep -qe "^$asleep$" -e "^State:.[^S]" /proc/$PPID/status; do sleep 0.05; done
	done'
}

# start_family MS: starts the workload, which waits for the file "go" to be
# opened. Sets $family and $early to its pid and its early thread's tid.
start_family() {
	rm -f go early
	mkfifo go
	"$WORKLOADS/family" "$1" go >early &
	family=$!
	await test -s early
	# shellcheck disable=SC2034 # for the tests
	early=$(cat early)
}

# release_family: prints a command that lets it work and waits for the end.
release_family() {
	echo ": >go; while grep -qs '^State:.[^Z]' /proc/$family/status; do sleep 0.1; done"
}
