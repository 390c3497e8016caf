#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The memory and CPU time of "record" beside perf's, on the host, for a recording
# with call chains. Each recorder attaches to the workload, whose own use is
# therefore not in the figures, and has its default ring and post-processing.
# They run at once, for a shared host's speed can change by half between runs.

set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
: "${BUILD:=$top/build}" "${SOFTPMI:=$BUILD/softpmi}"
: "${WORKLOADS:=$BUILD/selftests/workloads}" "${SAMPLES:=1500000}"
RATE=40000

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
cd "$scratch"

# attach NAME RECORDER...: leaves the samples, CPU seconds and peak KiB in NAME.
attach() {
	name=$1
	shift
	HOME=$scratch command time -f '%U %S %M' -o "$name.usage" "$@" -q -e cpu-clock \
		-c $((1000000000 / RATE)) -g -p "$workload" -o "$name.data" -- \
		cat "$name.pipe" >&2 ||
		{ kill "$workload" && exit 1; }
	"$SOFTPMI" report -q -i "$name.data" -s comm --format json |
		jq -j '.events[0].samples, " "' >"$name"
	awk '{ print $1 + $2, $3 }' "$name.usage" >>"$name"
}

# measure SECONDS
measure() {
	rm -rf ours* theirs* .debug
	# Opening the pipes waits for the recorders, and closing them ends them.
	mkfifo ours.pipe theirs.pipe
	sh -c '{ "$0" "$1" & "$0" "$1"; wait; } 3>ours.pipe 4>theirs.pipe; sleep 1' \
		"$WORKLOADS/call_tree" "$1" >&2 &
	workload=$!
	attach ours "$SOFTPMI" record &
	first=$!
	attach theirs perf record --no-bpf-event &
	wait "$workload"
	wait "$first"
	wait $!
}

# The kernel may sample more slowly than it is asked to, so go on until both
# recordings are large enough.
seconds=1
while :; do
	measure "$seconds"
	samples=$(cut -d' ' -f1 ours theirs | sort -n | head -n 1)
	[ "$samples" -lt "$SAMPLES" ] || break
	seconds=$(awk "BEGIN { print 1.05 * $seconds * $SAMPLES / $samples }")
done

paste -d' ' ours theirs | awk '
function row(name, ratio, detail, target, limit) {
	printf "record, %s against perf\t%.3f (%s)\t<= %s\t%s\n", name, ratio,
		detail, target, ratio <= limit ? "ok" : "MISS"
}
{
	row("peak memory", $3 / $6, $3 " / " $6 " KiB", "1/3", 1 / 3)
	row("CPU time a sample", ($2 / $1) / ($5 / $4),
		$2 " s for " $1 " / " $5 " s for " $4, 1, 1)
}'
