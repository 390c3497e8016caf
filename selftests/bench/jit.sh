#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# On the host: the time to report on a Node run that compiles 20,000 functions,
# against perf's way, and how that time grows with the number of functions.
set -eu

top=$(cd "$(dirname "$0")/../.." && pwd)
: "${BUILD:=$top/build}" "${SOFTPMI:=$BUILD/softpmi}"
: "${WORKLOADS:=$BUILD/selftests/workloads}"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# seconds COMMAND...: the wall time of one run.
seconds() {
	start=$(date +%s.%N)
	"$@" >out 2>err || { cat err >&2; exit 1; }
	awk -v start="$start" -v end="$(date +%s.%N)" 'BEGIN { print end - start }'
}

# median COMMAND...: of five runs.
median() {
	for _ in 1 2 3 4 5; do seconds "$@"; done >runs
	sort -g runs | sed -n 3p
}

# row MEASURE OURS THEIRS TARGET
row() {
	awk -v measure="$1" -v ours="$2" -v theirs="$3" -v target="$4" 'BEGIN {
		printf "%s\t%.4f (%.3f s / %.3f s)\t<= %s\t%s\n", measure, ours / theirs, ours, theirs,
			target, (ours / theirs <= target ? "ok" : "MISS")
	}'
}

# perf keeps a copy of each function in its cache under $HOME.
with_perf() {
	HOME=$work perf inject --jit -i perf.data -o injected &&
		HOME=$work perf report -i injected --stdio --no-children -g none
}

cat >many.js <<'EOF'
for (let f = 0; f < 20000; f++) {
	const fn = new Function(`return function made${f}(n) {
		let s = ${f}; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; }`)();
	%CompileBaseline(fn);
	globalThis.sum = fn(2000);
}
EOF
"$SOFTPMI" record -q -e cpu-clock node --perf-prof --allow-natives-syntax --sparkplug many.js
compiled=$(grep -ao 'made[0-9][0-9]* ' jit-*.dump | sort -u | wc -l)
ours=$(median "$SOFTPMI" report --format json)
if [ "$compiled" -lt 20000 ] || ! grep -q 'made[0-9]' out; then
	echo "$0: Node compiled $compiled functions, or the report names none" >&2
	exit 1
fi
theirs=$(seconds with_perf)
row 'JIT report, 20,000 functions: time / perf inject and report' "$ours" "$theirs" 0.2

for count in 10000 100000; do
	"$SOFTPMI" record -q -e cpu-clock -o "$count.data" "$WORKLOADS/fakejit" dump many=$count
done
few=$(median "$SOFTPMI" report -i 10000.data)
many=$(median "$SOFTPMI" report -i 100000.data)
row 'JIT report: time for 100,000 functions / for 10,000' "$many" "$few" 11
