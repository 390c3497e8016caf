#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# JIT code from record to report: real runtimes, and one that misbehaves to order.
#
# may-skip: an_ordinary_user_records
# shellcheck disable=SC2016 # fakejit's shell expands its own variables
# tier: ci

. "$(dirname "$0")/../lib/ktap.sh"

JIT=$WORKLOADS/fakejit
MAP='/tmp/perf-$JIT_PID.map'
NOBODY=65534

need_root() {
	[ "$(id -u)" -eq 0 ] || skip 'needs root'
}

# The recording has to do without the runtimes' files.
delete_logs() {
	"$SOFTPMI" report -q -s pid 2>/dev/null | awk '{ print $NF }' | sort -u |
		while read -r pid; do rm -f "/tmp/perf-$pid.map"; done
	rm -f jit-*.dump
}

# record ARG...: leaves its warnings in "warnings", and the report in "json".
record() {
	run 0 "$SOFTPMI" record -q -e cpu-clock:u -F 1000 "$@"
	mv err warnings
	delete_logs
	report
}

report() {
	run 0 "$SOFTPMI" report --format json
	mv out json
}

# samples REGEX: in the functions that match.
samples() {
	jq --arg name "$1" '[.events[0].rows[] | select(.symbol | test($name)) | .samples] | add // 0' json
}

# assert_named NAME: the function has samples enough for its run of 100 ms.
assert_named() {
	assert_range 30 1000 "$(samples "^$1\$")" "samples in $1"
}

# assert_warned REGEX: record and report each gave this one warning.
assert_warned() {
	for file in warnings err; do
		assert_grep "warning: .*$1" "$file"
		assert_eq 1 "$(grep -c warning: "$file")" "warnings in $file"
	done
}

assert_quiet() {
	assert_no_grep . warnings
	assert_no_grep 'jitdump|perf map' err
}

# until_true COMMAND...
until_true() {
	tries=3000
	until "$@"; do
		tries=$((tries - 1))
		[ "$tries" -gt 0 ] || fail "never happened: $*"
		sleep 0.01
	done
}

# holds COUNT REGEX: a command for the recorder's child, which ends when the
# recorder has so many such files open. Piped to a runtime, it ends its "sh=cat".
# The recorder may close a file while ls lists it, and ls would then complain.
holds() {
	echo "for _ in \$(seq 3000); do
		[ \$(ls -l /proc/\$PPID/fd 2>/dev/null | grep -Ec '$2') -lt $1 ] || break; sleep 0.01; done"
}

test_jitdump_goes_by_time() {
	record "$JIT" dump run=100 load=first run=100 load=second run=100
	assert_named first
	assert_named second
	assert_named '\[unknown\]'
	assert_quiet
}

test_perf_map_goes_by_the_last_entry() {
	record "$JIT" map load=first run=50 load='sécond one' run=50
	assert_named 'sécond one'
	assert_eq 0 "$(samples first)"
	assert_quiet
}

test_stamps_without_a_clock_go_by_address() {
	for stamps in zero:zero "counter:the CPU's counter"; do
		record "$JIT" "dump=${stamps%%:*}" load=first run=50 load=second run=50
		assert_warned "with ${stamps#*:} and the samples with clock monotonic"
		assert_named second
	done
}

test_a_runtime_may_have_another_clock() {
	for clocks in 1:0 1:4 1:7 1:11 0:1 7:1 perf:1; do
		record -k "${clocks%:*}" "$JIT" "dump=${clocks#*:}" load=first run=100 load=second run=100
		assert_named first
		assert_named second
		assert_quiet
	done
}

# Its clock is 1,000 s ahead of every clock that the recorder can read.
test_a_runtime_in_a_time_namespace() {
	need_root
	record unshare -Tf --monotonic 1000 "$JIT" dump load=first run=100 load=second run=100
	assert_warned 'an unknown clock .* estimated from its header'
	assert_named first
	assert_named second
}

test_attaching_to_a_runtime_with_another_clock() {
	"$JIT" dump=0 load=first 'sh=touch ready; until [ -e go ]; do sleep 0.01; done' \
		run=100 load=second run=100 'sh=touch done' &
	until_true test -e ready
	record -p $! -- sh -c 'touch go; until [ -e done ]; do sleep 0.01; done'
	wait
	assert_named first
	assert_named second
}

test_a_runtime_may_share_any_clock() {
	for clock in 0 4 7 11; do
		record -k "$clock" "$JIT" "dump=$clock" load=first run=100 load=second run=100
		assert_named first
		assert_named second
		assert_quiet
	done
}

test_names_survive_a_change_of_protection() {
	for log in dump map; do
		record "$JIT" "$log" slot=100 load=kept protect run=100
		assert_named kept
	done
}

test_a_child_runs_inherited_code_and_its_own() {
	record "$JIT" dump load=parents run=1 fork run=100 map slot=1 load=own run=100
	assert_named parents
	assert_named own
}

test_many_functions_make_no_files() {
	record "$JIT" dump many=100000 run=100
	assert_named f99999
	assert_range 20 100000 "$(jq '.events[0].rows | length' json)" rows
	assert_eq 'err json perf.data warnings' "$(echo *)" files
}

test_processes_that_exit_early() {
	record sh -c "for name in one two; do $JIT map load=\$name run=100; done; $JIT dump load=three run=100; sleep 0.2"
	assert_named one
	assert_named two
	assert_named three
}

test_a_process_that_is_gone_before_it_is_seen() {
	record sh -c "kill -STOP \$PPID; $JIT map load=one run=100; $JIT dump load=two run=100; kill -CONT \$PPID"
	assert_named one
	assert_named two
}

test_files_that_the_runtime_deletes() {
	record sh -c "$(holds 1 'perf-.*map')"' | "$@"' - "$JIT" dump load=dumped run=100 \
		map slot=1 load=mapped "sh=cat; rm $MAP jit-*.dump" run=100
	assert_named dumped
	assert_named mapped
}

test_attaching_to_a_runtime() {
	"$JIT" dump load=early 'sh=touch ready; until [ -e go ]; do sleep 0.01; done' run=100 'sh=touch done' &
	until_true test -e ready
	record -p $! -- sh -c 'touch go; until [ -e done ]; do sleep 0.01; done'
	wait
	assert_named early
}

# "sh contain STEP..." then runs the runtime as pid 1, with a /tmp of its own.
write_container() {
	cat >contain <<-EOF
		exec unshare -mpf --mount-proc sh -c 'mount -t tmpfs none /mnt; cp "\$0" /mnt/jit;
			mount -t tmpfs none /tmp; cd /tmp; exec /mnt/jit "\$@"' "$JIT" "\$@"
	EOF
}

test_two_containers_with_one_pid() {
	need_root
	write_container
	record sh -c "$(holds 3 'perf-1.map|jit-1.dump')"' | {
		exec 3<&0
		sh contain map load=one run=100 sh=cat <&3 &
		sh contain map load=two run=100 sh=cat <&3 &
		sh contain dump load=three run=100 sh=cat; wait; }'
	assert_named one
	assert_named two
	assert_named three
	assert_grep '"/tmp/perf-1.map"' json
	assert_quiet
}

# A runtime may live for less than the 100 ms for which an idle recorder sleeps, so it
# must wake the recorder. Here that sleep has no end. The runtime waits until its file
# is open, and then deletes it. The rings are too large to wake anybody meanwhile.
assert_runtimes_wake_the_recorder() {
	cat >sleeper.c <<-'EOF'
		#define _GNU_SOURCE
		#include <fcntl.h>
		#include <poll.h>
		#include <stdlib.h>
		#include <unistd.h>

		__attribute__((constructor)) static void spare_the_command(void)
		{
			unsetenv("LD_PRELOAD");
		}

		int poll(struct pollfd *fds, nfds_t nr, int ms)
		{
			struct timespec brief = { .tv_nsec = ms * 1000000L };

			if (ms >= 0 && ms < 100)
				return ppoll(fds, nr, &brief, NULL);
			close(creat("asleep", 0600));
			return ppoll(fds, nr, NULL, NULL);
		}
	EOF
	cc -shared -fPIC -o sleeper.so sleeper.c
	mkfifo go
	trap 'echo >seen' EXIT
	for log in map dump; do
		rm -f asleep
		: >seen
		LD_PRELOAD=$PWD/sleeper.so "$SOFTPMI" record -q -e cpu-clock:u -F 1000 -m 16M \
			sh -c 'read -r _ <go; "$@" <seen' - "$@" "$log" load=brief \
			'sh=until [ -s /dev/stdin ]; do sleep 0.01; done' unlink run=100 2>warnings &
		until_true test -e asleep
		echo >go
		until_true has_log_open $!
		echo >seen
		wait $!
		report
		assert_named brief
		assert_quiet
	done
}

has_log_open() {
	find "/proc/$1/fd" -lname '*/perf-*.map' -o -lname '*/jit-*.dump' 2>/dev/null | grep -q .
}

test_a_runtime_wakes_the_recorder() {
	need_root
	assert_runtimes_wake_the_recorder "$JIT"
}

test_a_container_wakes_the_recorder() {
	need_root
	write_container
	assert_runtimes_wake_the_recorder sh contain
}

test_streams_carry_the_names() {
	"$SOFTPMI" record -q -e cpu-clock:u -F 1000 -z -o - "$JIT" dump load=piped run=100 >perf.data
	delete_logs
	# shellcheck disable=SC2002 # a pipe, not a file
	cat perf.data | "$SOFTPMI" script -i - >trace
	assert_range 30 1000 "$(grep -c ' piped' trace)" samples
}

test_bad_files_give_one_warning() {
	record "$JIT" map load=good run=100 "sh=printf 'junk\\nmore junk\\n12' >>$MAP"
	assert_warned 'perf map .* line 2 '
	assert_named good
	record "$JIT" dump load=good run=100 slot=1 load=cut 'sh=truncate -s -9 jit-*.dump'
	assert_warned 'jitdump .* cut off'
	assert_named good
	record "$JIT" run=20 "sh=mkfifo $MAP"
	assert_warned 'not a regular file'
}

test_links_lead_only_where_the_target_may_read() {
	need_root
	record "$JIT" 'sh=echo $JIT_CODE 100 secret$$ >file; chmod 640 file' "user=$NOBODY" \
		"sh=ln -s $PWD/file $MAP; sleep 0.5" run=100
	assert_warned 'not read'
	assert_no_grep 'secret[0-9]' perf.data
	# Nor does the report follow it, where the recording has no names.
	run 0 "$SOFTPMI" record -q -B -e cpu-clock:u "$JIT" "sh=echo \$JIT_CODE 100 secret >file" \
		"user=$NOBODY" "sh=ln -s $PWD/file $MAP" run=50
	report
	delete_logs
	assert_no_grep secret json
	assert_grep 'it is a link' err
}

# The runtime has every capability in its own user namespace, and none over root's file.
test_a_user_namespace_opens_no_more_files() {
	need_root
	cp "$JIT" .
	echo '0 7fffffffffffffff secret' >file
	chmod 600 file
	record setpriv --reuid "$NOBODY" --regid "$NOBODY" --clear-groups unshare -r \
		./fakejit "sh=ln -s $PWD/file $MAP" run=300
	assert_warned 'not read'
	assert_no_grep secret perf.data
}

test_links_to_readable_files_are_followed() {
	need_root
	record sh -c "$(holds 1 '/file$')"' | "$@"' - "$JIT" "user=$NOBODY" \
		"sh=echo \$JIT_CODE 100 open >file; ln -s $PWD/file $MAP; cat" run=100
	assert_named open
}

test_an_ordinary_user_records() {
	need_root
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip 'users may not record'
	cp "$SOFTPMI" "$JIT" .
	run 0 setpriv --reuid "$NOBODY" --regid "$NOBODY" --clear-groups ./softpmi record -q \
		-e cpu-clock:u -F 1000 ./fakejit dump load=dumped run=100 fork map slot=1 load=mapped run=100
	delete_logs
	report
	assert_named dumped
	assert_named mapped
}

test_recordings_by_perf() {
	run 0 perf record -q --no-bpf-event -N -k mono -e cpu-clock:u -F 1000 "$JIT" dump \
		load=first run=100 load=second run=100 fork map slot=1 load=third run=100
	report
	delete_logs
	assert_named first
	assert_named second
	assert_named third
}

node_script() {
	cat >hot.js <<-'EOF'
		function hotLoop(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; }
		for (let i = 0; i < 100; i++) globalThis.sum = hotLoop(1e6);
	EOF
}

test_node() {
	node_script
	for flag in --perf-prof --perf-basic-prof; do
		record -g node "$flag" hot.js
		assert_range 30 100000 "$(samples 'hotLoop .*hot.js')" "samples with $flag"
		assert_quiet
	done
}

test_perf_inject_gives_the_same_names() {
	node_script
	run 0 "$SOFTPMI" record -q -e cpu-clock:u -F 1000 node --perf-prof hot.js
	run 0 env HOME="$PWD" perf inject --jit -i perf.data -o injected
	assert_no_grep . err
	run 0 env HOME="$PWD" perf script -i injected -F ip,sym,dso
	theirs=$(grep -c 'hotLoop .*/jitted-' out)
	delete_logs
	report
	assert_range 30 100000 "$theirs" 'samples that perf names'
	assert_eq "$theirs" "$(samples hotLoop)" 'samples that softpmi names'
}

test_jvm() {
	cat >Hot.java <<-'EOF'
		public class Hot {
			static int sum;
			static int hotLoop(int n) { int s = 0; for (int i = 0; i < n; i++) s = s * 31 ^ i; return s; }
			public static void main(String[] args) { for (int i = 0; i < 30000; i++) sum += hotLoop(10000); }
		}
	EOF
	javac Hot.java
	record java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-Inline -XX:-TieredCompilation Hot
	assert_range 30 100000 "$(samples '^int Hot.hotLoop\(int\)$')" samples
	assert_quiet
}

ktap_main "$@"
