#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Real recordings of stripped programs, of functions that share a name, and of
# binaries that go away meanwhile.
# tier: ci

. "$(dirname "$0")/../lib/ktap.sh"
. "$(dirname "$0")/../lib/control.sh"

# "twins A B C [COMMAND]" spends that many milliseconds in the step() of each of three
# files, and then runs COMMAND. A stall of a virtual CPU has no samples, and counts as
# 1 ms. So the lightest run has 200 samples. Any other function has one or two, and would
# need 11 to count as heavy.
ktap_setup() {
	mkdir other
	for file in a b other/b; do
		cat >$file.c <<-EOF
			#include <time.h>

			static inline void step(long ms)
			{
				for (clock_t left = ms * 1000, last = clock(), now; left > 0; last = now) {
					for (volatile int i = 0; i < 300000; i++)
						;
					now = clock();
					left -= now - last < 1000 ? now - last : 1000;
				}
			}

			void run_$(echo $file | tr / _)(long ms) { if (ms) step(ms); }
		EOF
	done
	cat >main.c <<-'EOF'
		#include <stdlib.h>

		void run_a(long), run_b(long), run_other_b(long);

		int main(int argc, char **argv)
		{
			run_a(atol(argv[1]));
			run_b(atol(argv[2]));
			run_other_b(atol(argv[3]));
			return argv[4] && system(argv[4]);
		}
	EOF
	cc -c main.c a.c b.c
	cc -c other/b.c -o c.o
	cc main.o a.o b.o c.o -o twins
	cc main.o b.o c.o a.o -o reordered
	cc -Wl,--build-id=none main.o a.o b.o c.o -o noid
	cc -Wl,--build-id=none main.o b.o a.o c.o -o noid2
}

sample() {
	watched -q -e cpu-clock:u -F 2000 "$@"
}

# heavy [OPTION]...: the symbols of the rows over 5%, by name.
heavy() {
	"$SOFTPMI" report --format json "$@" 2>err |
		jq -r '[.events[0].rows[] | select(.share > 0.05).symbol] | sort | join(" ")'
}

ALL='step@a.c step@b.c step@b.c#2'

test_one_name_is_a_row_for_each_function() {
	cp "$SHARED/twins" .
	sample -g ./twins 60 60 60
	rm twins
	assert_eq "$ALL" "$(heavy)"
	assert_eq "$ALL" "$(heavy -s symbol)"
	for command in script 'report --format folded' 'report --format csv'; do
		# shellcheck disable=SC2086 # a command and its option
		"$SOFTPMI" $command >out
		assert_eq "$ALL" "$(grep -Eo 'step[@a-c.#2]*' out | LC_ALL=C sort -u | xargs)"
	done
	assert_eq 'run_a run_b run_other_b' "$(heavy --callers step)"
	assert_eq run_a "$(heavy --callers step@a.c)"
}

test_inlined_functions_of_one_name() {
	for compiler in cc clang; do
		$compiler -O2 -g "$SHARED"/[abm]*.c "$SHARED/c.o" -o inlined
		sample ./inlined 60 60 0
		assert_eq 'run_a run_b' "$(heavy)"
		assert_eq 'step@a.c step@b.c' "$(heavy --inline)"
	done
}

# Only one of the two has a symbol, and that one is inlined as well.
test_function_both_inlined_and_not() {
	cp "$SHARED/a.c" .
	echo 'void (*volatile call)(long) = step;
		void run_other_b(long ms) { call(ms); }' >>a.c
	cc -O2 -g a.c "$SHARED/b.c" "$SHARED/main.c" -o both
	sample -g ./both 60 60 60
	assert_eq 'run_a run_b step' "$(heavy)"
	assert_eq 'step@a.c step@b.c' "$(heavy --inline)"
	"$SOFTPMI" script --inline >out
	assert_eq 'step@a.c step@b.c' "$(grep -Eo 'step[@a-c.]*' out | sort -u | xargs)"
}

# The names hang neither on what was sampled nor on where it was linked.
test_diff_pairs_each_with_itself() {
	cp "$SHARED/twins" p
	sample -o old.data ./p 100 0 0
	rm p
	cp "$SHARED/reordered" p
	sample ./p 50 50 0
	"$SOFTPMI" report -q --diff old.data -s symbol >out
	assert_eq 'step@a.c:1:1 step@b.c:0:1' "$(awk '/step/ {
		print $NF ":" ($1 + 0 > 0) ":" ($2 + 0 > 0) }' out | sort | xargs)"
}

# offsets BINARY: the names that its step() functions get once it is stripped as "p".
offsets() {
	nm "$1" | awk '$3 == "step" { sub(/^0*/, "p+0x"); print $1 }' | sort | xargs
}

test_stripped_from_the_recording_alone() {
	for build in twins noid; do
		strip -o p "$SHARED/$build"
		sample ./p 60 60 60
		rm p
		assert_eq "$(offsets "$SHARED/$build")" "$(heavy)"
		assert_grep 'warning: .*/p is stripped' err
		[ "$build" = noid ] || assert_grep 'its build id is [0-9a-f]{40}$' err
		assert_grep 'hint: .*--debug-dir' err

		mkdir -p "$build/bin"
		cp "$SHARED/$build" "$build/bin/p"
		assert_eq "$ALL" "$(heavy --debug-dir "$build")"
		assert_no_grep 'is stripped' err
	done
}

test_namesake_without_a_build_id() {
	mkdir right wrong
	cp "$SHARED/noid" right/p
	cp "$SHARED/noid2" wrong/p
	strip -o p right/p
	sample ./p 60 60 60
	# With the binary at hand its code decides, and nothing is in doubt.
	assert_eq "$ALL" "$(heavy --debug-dir right)"
	assert_no_grep . err
	assert_eq "$(offsets right/p)" "$(heavy --debug-dir wrong)"
	rm p
	assert_eq "$ALL" "$(heavy --debug-dir right)"
	assert_grep 'warning: no build id for .*/p: .*by its name' err
	cc -O2 -Wl,--build-id=none "$SHARED"/[abm]*.c "$SHARED/c.o" -o wrong/p
	assert_eq "$(offsets right/p)" "$(heavy --debug-dir wrong)"
}

test_perf_recording_without_build_ids() {
	cp "$SHARED/twins" p
	perf record -q -N -B --no-bpf-event -e cpu-clock:u ./p 60 60 60
	mkdir dir
	mv p dir
	assert_eq "$ALL" "$(heavy --debug-dir dir)"
	assert_grep 'warning: no build id for .*/p: ' err
}

test_stripped_go() {
	"$SELFTESTS/setup" packages pprof
	cat >hot.go <<-'EOF'
		package main

		var sink int

		//go:noinline
		func hot() {
			for i := 0; i < 200000000; i++ {
				sink += i * i
			}
		}

		func main() { hot() }
	EOF
	export GOCACHE="$PWD/cache" GOPROXY=off
	go build -ldflags='-s -w' -o plain hot.go
	go build -ldflags='-s -w -linkmode=external' -o external hot.go
	go build -buildmode=pie -ldflags='-s -w -linkmode=external -extldflags=-fuse-ld=lld' \
		-o pie hot.go
	for build in plain external pie; do
		sample ./"$build"
		rm "$build"
		assert_eq main.hot "$(heavy)" "the function of $build"
	done
}

# in_namespace SCRIPT: runs it where it can mount, with $twins, $noid and the tool at hand.
in_namespace() {
	mkdir disk
	twins=$SHARED/twins noid=$SHARED/noid SOFTPMI=$SOFTPMI \
		unshare -rm sh -euc ". $SELFTESTS/lib/control.sh; $1"
}

# shellcheck disable=SC2016 # for the inner shells
test_deleted_binaries_free_their_disk_at_once() {
	cat >job <<-'EOF'
		mount -t tmpfs -o size=6m none disk
		for name in p q r; do
			[ $name = p ] && build=$twins || build=$noid
			cat "$build" ballast >disk/$name
			chmod +x disk/$name
			disk/$name 100 0 0 "$SEEN"
			rm disk/$name
		done
		umount disk
	EOF
	head -c 4000000 /dev/zero >ballast
	in_namespace 'watched -q -e cpu-clock:u sh -e job'
	"$SOFTPMI" report -q -s dso,symbol --percent-limit 5 >out
	assert_eq 'p step@a.c q step@a.c r step@a.c' \
		"$(awk '/step/ { print $4, $5 }' out | sort | xargs)"
}

# Its strings are more than the recorder copies, so it is held while it is mapped.
# shellcheck disable=SC2016 # for the inner shell
test_large_binary_is_let_go_when_it_has_run() {
	truncate -s 40M ballast
	objcopy --add-section .gnu_debug_ballast=ballast "$SHARED/twins" large
	sample sh -ec './large 100 0 0 "$SEEN; ls -l /proc/$PPID/fd 2>/dev/null | grep -q /large$ && rm large"
		for _ in $(seq 600); do
			ls -l /proc/$PPID/fd 2>/dev/null | grep -Eq "/large( |$)" || exit 0
			sleep 0.1
		done
		exit 1'
	assert_eq step@a.c "$(heavy -d large)"
}

# The child sleeps for longer than a binary that nothing maps is kept.
test_child_outlives_its_parent_and_its_file() {
	cat >daemon.c <<-'EOF'
		#include <stdio.h>
		#include <stdlib.h>
		#include <unistd.h>

		void run_a(long);

		int main(int argc, char **argv)
		{
			if (fork())
				return system(getenv("SEEN"));
			sleep(5);
			unlink(argv[0]);
			run_a(100);
			return !fopen("done", "w");
		}
	EOF
	cc daemon.c "$SHARED/a.o" -o daemon
	sample sh -c './daemon; until [ -e done ]; do sleep 0.1; done'
	assert_eq step "$(heavy -d daemon)"
}

# The kernel's records do not tell the two builds apart. Each has the other's functions
# at its addresses. "cp -p" leaves even the size and the date as they were.
test_overwritten_without_a_build_id() {
	cp "$SHARED/noid" "$SHARED/noid2" .
	touch -r noid noid2
	for copy in cp 'cp -p'; do
		$copy noid p
		sample sh -c "./p 100 0 0; $SEEN; $copy noid2 p; ./p 0 0 100"
		assert_eq 'step@a.c step@b.c#2' "$(heavy)"
		sample sh -c "./p 100 0 0; $SEEN; $copy noid p; ./p 100 0 0"
		assert_eq step@a.c "$(heavy)"
	done
}

# With -B no names are stored, and the file on disk is no longer the one that ran.
test_overwritten_with_no_stored_names() {
	cp "$SHARED/noid" p
	sample -B sh -c "./p 300 0 0; cp $SHARED/noid2 p"
	assert_eq '[unknown]' "$(heavy)"
	assert_grep 'warning: no symbols for .*/p: .*build' err
}

# The recorder first sees the file when it holds another build, with an old date.
test_overwritten_before_it_was_seen() {
	cp "$SHARED/noid" p
	# shellcheck disable=SC2016 # for the inner shell
	sample sh -c 'kill -STOP $PPID; ./p 300 0 0; cp -p "$0" p; kill -CONT $PPID' "$SHARED/noid2"
	assert_eq '[unknown]' "$(heavy)"
}

ktap_main "$@"
