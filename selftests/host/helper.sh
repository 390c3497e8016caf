#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# softpmi_clock.h as applications get it: one file, any compiler, no library.

. "$(dirname "$0")/../lib/ktap.sh"

STRICT='-Wall -Wextra -Wshadow -Wconversion -pedantic -Werror -O2'

sources_write() {
	cp "$TOP/uapi/softpmi_clock.h" .
	# Another header first, so that the feature macros are settled.
	cat >main.c <<-EOF
		#include <stdio.h>
		#include "softpmi_clock.h"
		void other(void);
		int main(void)
		{
			softpmi_mark("main");
			other();
			printf("%d %u\n", softpmi_clock_id(), softpmi__state_v1.ring->head);
			return !softpmi_clock_now();
		}
	EOF
	cat >other.c <<-EOF
		#include "softpmi_clock.h"
		void other(void);
		void other(void)
		{
		#ifdef __cplusplus
			softpmi_span span("other");
		#else
			softpmi_span_begin("other");
			softpmi_span_end("other");
		#endif
		}
	EOF
}

test_files_of_a_program_share_one_ring_in_c_and_cxx() {
	sources_write
	for compiler in 'gcc -std=c99' 'gcc -std=gnu17 -static' 'clang -std=c11' \
		'g++ -x c++ -std=c++11' 'clang++ -x c++ -std=c++20'; do
		# shellcheck disable=SC2086 # lists of flags
		$compiler $STRICT -o app main.c other.c
		run 0 env SOFTPMI_CLOCKID=4 ./app
		assert_eq '4 3' "$(cat out)" "the output with $compiler"
	done
}

test_a_shared_library_shares_it_too() {
	sources_write
	gcc -shared -fPIC -o libother.so other.c
	gcc -o app main.c ./libother.so
	run 0 ./app
	assert_grep ' 3$' out
}

test_32_bit_arm_needs_no_libatomic() {
	sources_write
	# shellcheck disable=SC2086 # a list of flags
	run 0 arm-linux-gnueabihf-gcc $STRICT -o app main.c other.c
}

test_the_example_builds_alone_and_computes() {
	cp "$TOP/uapi/softpmi_clock.h" "$TOP/Documentation/examples/minijit.c" .
	cc -O2 -Wall -Wextra -Werror -o minijit minijit.c
	run 0 ./minijit 3 '+3 *5' '^6'
	assert_eq '+3 *5: 590 ^6: 7' "$(xargs <out)"
	run 2 ./minijit 3 '-1'
	assert_grep 'bad step' err
}

ktap_main "$@"
