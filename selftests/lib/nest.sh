# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
#
# The stacks that data/nest.c is known to have. Needs ktap.sh.

# nest_build COMPILER OUTPUT [FLAG]...
nest_build() {
	nest_compiler=$1 nest_output=$2
	shift 2
	"$nest_compiler" -O2 -fomit-frame-pointer -pthread "$@" \
		"$SELFTESTS/data/nest.c" -o "$nest_output"
}

# nest_check REPORT-ARGUMENT...: every sample in leaf() has one of its three
# stacks, whole, and each of those occurs. The C library's frames are left open.
nest_check() {
	run 0 "$SOFTPMI" report --format folded "$@"
	sed -En 's/;leaf [0-9]+$//p' out >stacks
	set -- ';_start;.*;main;sorter;.+;compare$' \
		';_start;.*;main;raise;[^;]+;.+;handler$' ';.+;thread;real$'
	for nest_stack; do
		assert_grep "^[^;]*$nest_stack" stacks
	done
	grep -Ev -e "$1" -e "$2" -e "$3" stacks >strays || :
	assert_no_grep . strays
}
