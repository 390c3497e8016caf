// SPDX-License-Identifier: GPL-2.0-only
/*
 * family MS [FIFO]: the main thread, a new thread and a forked child each work
 * for MS of CPU time, in a function of their own.
 *
 * With FIFO there is a fourth, early thread. The program prints its tid and
 * waits for a writer to open and close FIFO before any of them works.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

SPIN_DEFINE(in_main)
SPIN_DEFINE(in_thread)
SPIN_DEFINE(in_child)
SPIN_DEFINE(in_early)

static long ms;

static void *run_thread(void *arg)
{
	in_thread(ms);
	return arg;
}

static void wait_for_writer(const char *fifo)
{
	int fd = open(fifo, O_RDONLY);
	char byte;

	if (fd < 0) {
		perror(fifo);
		exit(1);
	}
	while (read(fd, &byte, 1) > 0)
		;
	close(fd);
}

static void *run_early(void *barrier)
{
	printf("%d\n", gettid());
	fflush(stdout);
	pthread_barrier_wait(barrier);
	in_early(ms);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_barrier_t barrier;
	pthread_t thread, early;
	pid_t child;

	if (argc < 2) {
		fprintf(stderr, "usage: family MS [FIFO]\n");
		return 2;
	}
	ms = strtol(argv[1], NULL, 10);
	if (argc > 2) {
		pthread_barrier_init(&barrier, NULL, 2);
		if (pthread_create(&early, NULL, run_early, &barrier))
			return 1;
		wait_for_writer(argv[2]);
		pthread_barrier_wait(&barrier);
	}

	child = fork();
	if (!child) {
		in_child(ms);
		_exit(0);
	}
	if (child < 0 || pthread_create(&thread, NULL, run_thread, NULL))
		return 1;
	in_main(ms);
	pthread_join(thread, NULL);
	if (argc > 2)
		pthread_join(early, NULL);
	return waitpid(child, NULL, 0) != child;
}
