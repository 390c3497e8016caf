#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Real recordings of programs that fork, exec, load, vanish and hide. Each is
# reported on after its binaries are gone, so the names are the embedded ones.
#
# A timer gives each piece of work 200 samples. Any other function has a few, and
# would need over 20 to count as heavy.

. "$(dirname "$0")/../lib/ktap.sh"
. "$(dirname "$0")/../lib/control.sh"

# One program under several names: every build has its function at one address.
ktap_setup() {
	cat >actor.c <<-'EOF'
		#include <dlfcn.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <string.h>
		#include <sys/prctl.h>
		#include <sys/wait.h>
		#include <time.h>
		#include <unistd.h>

		/* 100 ms. A stall of a virtual CPU has no samples, and counts as 1 ms. */
		static void WORK(void)
		{
			for (clock_t left = 100000, last = clock(), now; left > 0; last = now) {
				for (volatile int i = 0; i < 300000; i++)
					;
				now = clock();
				left -= now - last < 1000 ? now - last : 1000;
			}
		}

		void entry(void) { WORK(); }

		int main(int argc, char **argv)
		{
			for (char **arg = argv + 1; *arg; arg++) {
				if (!strcmp(*arg, "work")) {
					entry();
				} else if (!strcmp(*arg, "time")) {
					for (int i = 0; i < 10000000; i++)
						time(NULL);
				} else if (!strcmp(*arg, "fork")) {
					if (fork())
						return prctl(PR_SET_NAME, "parent") || wait(NULL) < 0;
				} else if (!strcmp(*arg, "exec")) {
					return execv(arg[1], arg + 1);
				} else if (!strcmp(*arg, "unlink")) {
					unlink(argv[0]);
				} else if (!strcmp(*arg, "seen")) {
					system(getenv("SEEN"));
				} else if (!strcmp(*arg, "await")) {
					while (access("go", F_OK))
						usleep(10000);
				} else {
					void *lib = dlopen(*arg, RTLD_NOW);
					void (*run)(void) = dlsym(lib, "entry");

					printf("%p\n", run);
					run();
					dlclose(lib);
				}
			}
			return 0;
		}
	EOF
	for name in a b; do
		# Builds that differ only in names would get one id from the linker.
		cc -DWORK=work_$name -no-pie -Wl,--build-id=0x$name${name}112233 actor.c -o $name
		cc -DWORK=work_$name -no-pie -Wl,--build-id=none actor.c -o $name.noid
		cc -DWORK=plug_$name -shared -fPIC actor.c -o $name.so
		cc -DWORK=plug_$name -shared -fPIC -Wl,--build-id=none actor.c -o $name.noid.so
	done
}

record() {
	watched -q -e cpu-clock:u -F 2000 "$@"
}

# heavy [OPTION]...: "comm binary symbol" of each row over 10%, sorted.
heavy() {
	"$SOFTPMI" report --format json "$@" 2>err |
		jq -r '[.events[0].rows[] | select(.share > 0.1) |
			"\(.comm) \(.dso | sub(".*/"; "")) \(.symbol)"] | sort | join("; ")'
}

test_child_without_exec() {
	cp "$SHARED/a" .
	record ./a fork work
	rm a
	assert_eq 'a a work_a' "$(heavy)"
}

test_exec_at_the_same_addresses() {
	cp "$SHARED/a" "$SHARED/b" .
	record ./a work exec ./b work
	rm a b
	assert_eq 'a a work_a; b b work_b' "$(heavy)"
	"$SOFTPMI" script --show-task-events >out
	assert_eq 'exec: work_a exec: work_b' "$(grep -Eo 'exec:|work_.' out | uniq | xargs)"
}

test_libraries_at_the_same_address() {
	cp "$SHARED/a" "$SHARED"/?.so .
	record ./a ./a.so ./b.so ./a.so >addresses
	rm a ./*.so
	assert_eq 1 "$(sort -u addresses | wc -l)" "addresses"
	"$SOFTPMI" script >out
	assert_eq 'plug_a plug_b plug_a' "$(grep -o 'plug_.' out | uniq | xargs)"
}

test_call_chains_are_embedded() {
	cp "$SHARED/a" .
	record -g ./a work
	rm a
	"$SOFTPMI" script >out
	assert_eq 'work_a entry main' \
		"$(grep -A2 work_a out | tail -n 3 | sed 's/+0x.*//; s/.* //' | xargs)"
}

test_vdso_is_embedded() {
	record "$SHARED/a" time
	"$SOFTPMI" report -s dso,sym >out
	assert_grep '\[vdso\] +(__vdso_)?time$' out
}

test_deleted_while_running() {
	cp "$SHARED/a" .
	record ./a unlink seen work
	assert_eq 'a a work_a' "$(heavy)"
}

test_deleted_before_attaching() {
	cp "$SHARED/a" .
	./a unlink await work work &
	while [ -e a ]; do sleep 0.01; done
	record -p $! -- sh -c 'touch go; while [ -e /proc/$0/exe ]; do sleep 0.05; done' $!
	wait
	assert_eq 'a a (deleted) work_a' "$(heavy)"
}

test_rebuilt_while_recording() {
	for kind in '' .noid; do
		cp "$SHARED/a$kind" p
		record sh -c "./p seen work; rm p; cp $SHARED/b$kind p; ./p work"
		assert_eq 'p p work_a; p p work_b' "$(heavy)"
	done
}

# The old contents are gone for good, and the inode is the same.
test_overwritten_while_recording() {
	for kind in '' .noid; do
		cp "$SHARED/a$kind" p
		record sh -c "./p seen work; cat $SHARED/b$kind >p"
		assert_eq 'p p work_a' "$(heavy)"
	done
}

# unseen COMMANDS: prints them, to be run while the recorder is stopped.
unseen() {
	echo "trap 'kill -CONT \$PPID' EXIT; kill -STOP \$PPID
		until grep -q '^State:.T' /proc/\$PPID/status; do sleep 0.01; done
		$1; kill -CONT \$PPID"
}

# again_unseen FILE-SYSTEM COMMAND: a known binary runs again, and then COMMAND does.
again_unseen() {
	mkdir -p disk
	record unshare -rm sh -ec "mount -t $1 none disk; cp $SHARED/a.noid disk/p
		disk/p seen; $(unseen "disk/p work; $2"); $SEEN"
}

# The inodes of ramfs have no generation, to tell a new file from a deleted one.
test_run_again_and_deleted_unseen() {
	again_unseen tmpfs 'rm disk/p'
	assert_eq 'p p work_a' "$(heavy)"
	again_unseen ramfs true
	assert_eq 'p p work_a' "$(heavy)"
	again_unseen ramfs 'rm disk/p'
	assert_eq 'p p [unknown]' "$(heavy)"
}

test_overwritten_run_and_deleted_unseen() {
	cp "$SHARED/a.noid" p
	record sh -c "./p seen; $(unseen "cp $SHARED/b.noid p; ./p work; rm p")"
	assert_eq 'p p [unknown]' "$(heavy)"
}

# The recorder reads one CPU's records after another's, so it may learn of a later run
# first. both_orders FUNCTION [ARGUMENT]... calls it with $early and $late, which start a
# command on different CPUs, and again with the two swapped.
both_orders() {
	cpus=$(taskset -cp $$ | sed 's/.* //')
	early="taskset -c ${cpus%%[,-]*}" late="taskset -c ${cpus##*[,-]}"
	"$@"
	early="taskset -c ${cpus##*[,-]}" late="taskset -c ${cpus%%[,-]*}"
	"$@"
}

# Only the running process leads to the second build, whose date is older than the first
# run. That run must not get its names.
second_build_runs_on() {
	rm -f go
	cp "$SHARED/a.noid" p
	record sh -c "$1; $(unseen "$early ./p work; cp -p $SHARED/b.noid p
		$late ./p work unlink await & while [ -e p ]; do sleep 0.01; done")
		$SEEN; touch go; wait"
	assert_eq 'p p [unknown]; p p work_b' "$(heavy)"
}

test_overwritten_and_deleted_unseen_while_running() {
	both_orders second_build_runs_on './p seen'
	both_orders second_build_runs_on true
}

# The same, but the second build is deleted before it starts.
second_build_starts_deleted() {
	rm -f go started
	cp "$SHARED/a.noid" p
	record sh -c "$(unseen "$early ./p work; cp -p $SHARED/b.noid p; exec 7<p; rm p
		SEEN='touch started' $late /dev/fd/7 work seen await &
		until [ -e started ]; do sleep 0.01; done")
		$SEEN; touch go; wait"
	assert_eq 'p p [unknown]' "$(heavy -c p)"
	assert_eq '7 p (deleted) work_b' "$(heavy -c 7)"
}

test_overwritten_unseen_and_started_after_deletion() {
	both_orders second_build_starts_deleted
}

# In a container, only a process that still runs leads to a file.
test_found_only_at_a_later_run() {
	mkdir disk
	record unshare -rm sh -ec "mount -t ramfs none disk; cp $SHARED/a.noid disk/p
		$(unseen 'disk/p work'); $SEEN; disk/p seen"
	assert_eq 'p p work_a' "$(heavy)"
}

# The build that is found is older than the second run, but not than the first.
found_after_two_builds_ran() {
	record unshare -rm sh -ec "mount -t ramfs none disk; cp $SHARED/a.noid disk/p
		$(unseen "$early disk/p work; cp $SHARED/b.noid disk/p; $late disk/p")
		$SEEN; disk/p seen"
	assert_eq 'p p [unknown]' "$(heavy)"
}

test_overwritten_before_it_is_found() {
	mkdir disk
	both_orders found_after_two_builds_ran
}

# Writes within one tick of the kernel's clock leave a file's times as they are. So do
# writes to pages that are dirty already, which a test can arrange.
test_overwritten_with_the_same_times() {
	cat >rewrite.c <<-'EOF'
		#include <fcntl.h>
		#include <stdlib.h>
		#include <string.h>
		#include <sys/mman.h>
		#include <unistd.h>

		/* rewrite FILE (SOURCE COMMAND)... */
		int main(int argc, char **argv)
		{
			int fd = open(argv[1], O_RDWR | O_CLOEXEC);
			size_t size = lseek(fd, 0, SEEK_END);
			void *to = mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, 0);

			for (char **arg = argv + 2; *arg; arg += 2)
				if (read(open(arg[0], O_RDONLY), to, size) != size || system(arg[1]))
					return 1;
			return 0;
		}
	EOF
	cc rewrite.c -o rewrite
	cp "$SHARED/a" .
	cp "$SHARED/a.noid.so" p.so
	record sh -ec "./rewrite p.so $SHARED/a.noid.so './a ./p.so seen' $SHARED/b.noid.so true
		./a ./p.so"
	assert_eq 'a p.so plug_a; a p.so plug_b' "$(heavy)"
}

# The recorder remembers 4,096 files.
test_overwritten_after_it_was_forgotten() {
	cat >many.c <<-'EOF'
		#include <fcntl.h>
		#include <stdio.h>
		#include <sys/mman.h>
		#include <unistd.h>

		int main(void)
		{
			for (int i = 0; i < 4200; i++) {
				char name[16];
				int fd;

				sprintf(name, "files/%d", i);
				fd = open(name, O_RDONLY | O_CREAT, 0600);
				if (mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
					return 1;
				close(fd);
			}
			return 0;
		}
	EOF
	cc many.c -o many
	mkdir files
	cp "$SHARED/a.noid" p
	record -m 2M sh -ec "./p seen work; ./many; $SEEN; cp $SHARED/b.noid p; ./p work"
	assert_eq 'p p work_a; p p work_b' "$(heavy -d p)"
}

test_overwritten_while_it_is_copied() {
	cat >overwrite.c <<-'EOF'
		#include <stdlib.h>
		#include <sys/stat.h>
		#include <sys/syscall.h>
		#include <unistd.h>

		ssize_t sendfile64(int to, int from, long long *offset, size_t size)
		{
			struct stat copied, p;

			if (!fstat(from, &copied) && !stat("p", &p) && copied.st_ino == p.st_ino)
				system("[ ! -e next ] || { cat next >p; rm next; }");
			return syscall(SYS_sendfile, to, from, offset, size);
		}
	EOF
	cc -shared -fPIC overwrite.c -o overwrite.so
	for kind in '' .noid; do
		cp "$SHARED/a$kind" p
		cp "$SHARED/b$kind" next
		LD_PRELOAD=$PWD/overwrite.so record sh -c "$(unseen './p work'); $SEEN"
		[ ! -e next ] || fail "the recorder made no copy"
		assert_eq 'p p [unknown]' "$(heavy)"
	done
}

test_perfs_own_clock() {
	for options in '' -B; do
		cp "$SHARED/a.noid" p
		# shellcheck disable=SC2086 # an option or none
		record -k perf $options sh -c "$(unseen "./p work; cp $SHARED/b.noid p"); ./p work"
		assert_eq 'p p [unknown]; p p work_b' "$(heavy)"
	done
}

test_rebuilt_after_perf_recorded() {
	for kind in '' .noid; do
		cp "$SHARED/a$kind" p
		perf record -q -N --no-bpf-event -e cpu-clock:u ./p work
		assert_eq 'p p work_a' "$(heavy)"
		# A file's times are coarse.
		until cat "$SHARED/b$kind" >p && [ "$(find p -newer perf.data)" ]; do
			sleep 0.01
		done
		assert_eq 'p p [unknown]' "$(heavy)"
		assert_grep 'warning: no symbols for .*/p: .*build' err
	done
}

test_other_mount_and_pid_namespace() {
	for kind in '' .noid; do
		cp "$SHARED/a$kind" p
		record unshare -rmpf sh -c "mount -t tmpfs none $PWD; cd $PWD
			cp $SHARED/b$kind p; ./p seen work"
		assert_eq 'p p work_b' "$(heavy)"
	done
}

nameless() {
	heavy "$@" | sed 's/+0x[0-9a-f]*$/+OFFSET/'
}

test_stripped_board() {
	mkdir -p "root$PWD" debug wrong
	cp "$SHARED/a" "root$PWD/p"
	objcopy --only-keep-debug "$SHARED/a" debug/p.debug
	cp "$SHARED/b" wrong/p
	strip -o p "$SHARED/a"
	record ./p work
	rm p
	assert_eq 'p p p+OFFSET' "$(nameless)"
	assert_eq 'p p work_a' "$(heavy --sysroot root)"
	assert_eq 'p p work_a' "$(heavy --debug-dir debug)"
	assert_eq 'p p p+OFFSET' "$(nameless --sysroot wrong --debug-dir wrong)"
}

test_debug_file_installed_later() {
	for kind in '' .noid; do
		objcopy --only-keep-debug "$SHARED/a$kind" names
		objcopy --strip-all --add-gnu-debuglink=names "$SHARED/a$kind" p
		mv names away
		record ./p work
		assert_eq 'p p p+OFFSET' "$(nameless)"
		mv away names
		assert_eq 'p p work_a' "$(heavy)"
	done
}

test_pipe() {
	cp "$SHARED/a" .
	assert_eq 'a a work_a' \
		"$(record -z -o - ./a unlink seen work | heavy -i -)"
}

test_hostile_names_stay_text() {
	name=$(printf 'x"\\\033[2J\377\n\302\233')
	objcopy --redefine-sym "work_a=$name" "$SHARED/a" "$name"
	record "./$name" work
	"$SOFTPMI" report --format json >profile.json
	iconv -f UTF-8 -t UTF-8 profile.json >/dev/null
	jq -e '.events[0].rows[0] | .comm == "x\"\\\u001b[2J\\xff\n\u009b" and .symbol == .comm' profile.json
	for command in report 'script --show-mmap-events'; do
		# shellcheck disable=SC2086 # a command and its option
		"$SOFTPMI" $command >out
		assert_grep 'x"\\\\x1b\[2J\\xff\\x0a\\xc2\\x9b' out
		assert_eq 0 "$(tr -d ' -~\n\t' <out | wc -c)" "unprintable bytes"
	done
}

ktap_main "$@"
