// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/workload.h"
#include "util/alloc.h"
#include "util/diag.h"

/* How long a command may take to act on an interrupt before it is ended. */
#define WORKLOAD_GRACE_MS 1000
#define WORKLOAD_SIGNALLED 128

static int workload_check_file(const char *path)
{
	struct stat st;

	if (stat(path, &st))
		return -errno;
	if (S_ISDIR(st.st_mode))
		return -EISDIR;
	return access(path, X_OK) ? -errno : 0;
}

static int workload_search_path(const char *name)
{
	char *dirs = xstrdup(getenv("PATH") ?: "/bin:/usr/bin"), *rest = dirs;
	int err = -ENOENT;

	while (err && rest && *name) {
		const char *dir = strsep(&rest, ":");
		char *path = xasprintf("%s/%s", *dir ? dir : ".", name);

		if (!access(path, F_OK))
			err = workload_check_file(path);
		free(path);
	}
	free(dirs);
	return err;
}

int workload_check(const char *name)
{
	bool search = !strchr(name, '/');
	int err = search ? workload_search_path(name) :
			   workload_check_file(name);

	if (!err)
		return 0;
	diag_error("cannot run '%s': %s", name,
		   search && err == -ENOENT ? "command not found" :
					      strerror(-err));
	diag_hint("give the path of an executable file, or check PATH");
	return err;
}

static __noreturn void workload_run_child(char **argv, int go_fd, int error_fd,
					  bool keep_stdout)
{
	int err;
	char go;

	if (keep_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (read(go_fd, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	execvp(argv[0], argv);
	err = errno;
	while (write(error_fd, &err, sizeof(err)) < 0 && errno == EINTR)
		;
	_exit(EXIT_FAILURE);
}

static int workload_fork(struct workload *workload, bool keep_stdout)
{
	int go[2] = { -1, -1 }, error[2] = { -1, -1 }, err = 0;
	pid_t pid = -1;

	if (!pipe2(go, O_CLOEXEC) && !pipe2(error, O_CLOEXEC))
		pid = fork();
	if (!pid) {
		close(go[1]);
		workload_run_child(workload->argv, go[0], error[1],
				   keep_stdout);
	}
	if (pid < 0)
		err = -errno;
	else
		workload->pid = pid;
	close(go[0]);
	close(error[1]);
	workload->go_fd = go[1];
	workload->error_fd = error[0];
	return err;
}

static int workload_take_signals(struct workload *workload)
{
	static const int wanted[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD };
	sigset_t set;

	sigemptyset(&set);
	sigemptyset(&workload->ignored);
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		struct sigaction old;

		sigaction(wanted[i], NULL, &old);
		if (old.sa_handler == SIG_IGN)
			sigaddset(&workload->ignored, wanted[i]);
		/* A shell's "&" ignores SIGINT by itself; nohup is meant. */
		if (old.sa_handler != SIG_IGN || wanted[i] != SIGHUP)
			sigaddset(&set, wanted[i]);
	}
	sigprocmask(SIG_BLOCK, &set, NULL);
	signal(SIGCHLD, SIG_DFL);
	/* An output that takes no more is an error to report, not a death. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	workload->signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return workload->signal_fd < 0 ? -errno : 0;
}

int workload_prepare(struct workload *workload, char **argv, bool keep_stdout)
{
	int err = 0;

	*workload =
		(struct workload){ .argv = argv, .go_fd = -1, .signal_fd = -1 };
	if (argv)
		err = workload_fork(workload, keep_stdout);
	if (!err)
		err = workload_take_signals(workload);
	if (err)
		diag_error("cannot prepare a process: %s", strerror(-err));
	return err;
}

static void workload_close_pipes(struct workload *workload)
{
	close(workload->go_fd);
	close(workload->error_fd);
	workload->go_fd = -1;
}

int workload_start(struct workload *workload)
{
	int err = 0;

	if (!workload->argv)
		return 0;
	/* The child's end closes without a word when the exec succeeds. */
	if (write(workload->go_fd, "", 1) < 0 ||
	    read(workload->error_fd, &err, sizeof(err)) < 0)
		err = ESRCH;
	workload_close_pipes(workload);
	if (!err)
		return 0;
	diag_error("cannot run '%s': %s", workload->argv[0], strerror(err));
	if (err == ENOENT)
		diag_hint("its interpreter or dynamic loader may be missing");
	return -err;
}

static void workload_reap(struct workload *workload, int flags)
{
	int status;

	if (!workload->pid || waitpid(workload->pid, &status, flags) <= 0)
		return;
	workload->pid = 0;
	workload->status = WIFEXITED(status) ?
				   WEXITSTATUS(status) :
				   WORKLOAD_SIGNALLED + WTERMSIG(status);
}

static void workload_pass_on(struct workload *workload,
			     const struct signalfd_siginfo *info)
{
	int signo = info->ssi_signo;

	if (!workload->pid)
		return;
	if (sigismember(&workload->ignored, signo))
		kill(workload->pid, SIGTERM);
	/* The terminal has signalled the whole foreground group already. */
	else if (info->ssi_code != SI_KERNEL || signo != SIGINT)
		kill(workload->pid, signo);
}

bool workload_poll(struct workload *workload)
{
	struct signalfd_siginfo info;

	while (read(workload->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD) {
			workload_reap(workload, WNOHANG);
		} else if (!workload->stop_signal) {
			workload->stop_signal = info.ssi_signo;
			workload_pass_on(workload, &info);
		}
	}
	return workload->stop_signal || (workload->argv && !workload->pid);
}

/* Wait until the command ends, a signal asks us to stop, or time is up. */
static void workload_wait(struct workload *workload, int timeout_ms)
{
	struct pollfd signals = { .fd = workload->signal_fd, .events = POLLIN };

	while (workload->pid && poll(&signals, 1, timeout_ms) > 0) {
		struct signalfd_siginfo info;

		if (read(signals.fd, &info, sizeof(info)) != sizeof(info) ||
		    info.ssi_signo != SIGCHLD)
			return;
		workload_reap(workload, WNOHANG);
	}
}

static void workload_end(struct workload *workload)
{
	if (workload->stop_signal)
		workload_wait(workload, WORKLOAD_GRACE_MS);
	if (!workload->pid)
		return;
	kill(workload->pid, SIGTERM);
	workload_wait(workload, WORKLOAD_GRACE_MS);
	if (!workload->pid)
		return;
	diag_info("waiting for '%s' to end; Ctrl-C kills it",
		  workload->argv[0]);
	workload_wait(workload, -1);
	if (workload->pid)
		kill(workload->pid, SIGKILL);
}

int workload_finish(struct workload *workload)
{
	/* A child that was never let go ends when its pipe closes. */
	if (workload->go_fd >= 0)
		workload_close_pipes(workload);
	else if (workload->pid)
		workload_end(workload);
	workload_reap(workload, 0);
	if (workload->signal_fd >= 0)
		close(workload->signal_fd);
	return workload->status;
}
