// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "util/diag.h"
#include "util/term.h"

static bool diag_quiet;

static __printf(3, 0) void diag_print(const char *style, const char *prefix,
				      const char *fmt, va_list args)
{
	char text[2048], line[4 * sizeof(text)];
	size_t len = 0;
	int err = errno;
	bool color;

	vsnprintf(text, sizeof(text), fmt, args);
	for (const char *p = text; *p; p++) {
		unsigned char c = *p;

		if (c < ' ' || c == 0x7f)
			len += sprintf(line + len, "\\x%02x", c);
		else
			line[len++] = *p;
	}
	color = style && term_has_color(STDERR_FILENO);
	term_hide_progress();
	fprintf(stderr, "softpmi: %s%s%s%.*s\n", color ? style : "", prefix,
		color ? TERM_PLAIN : "", (int)len, line);
	errno = err;
}

void diag_error(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	diag_print(TERM_RED, "error: ", fmt, args);
	va_end(args);
}

void diag_hint(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	diag_print(NULL, "hint: ", fmt, args);
	va_end(args);
}

void diag_warn(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	diag_print(TERM_YELLOW, "warning: ", fmt, args);
	va_end(args);
}

void diag_info(const char *fmt, ...)
{
	va_list args;

	if (diag_quiet)
		return;
	va_start(args, fmt);
	diag_print(NULL, "", fmt, args);
	va_end(args);
}

void diag_set_quiet(bool quiet)
{
	diag_quiet = quiet;
}
