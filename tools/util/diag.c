// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>

#include "util/diag.h"

static bool diag_quiet;

static __printf(2, 0) void diag_print(const char *prefix, const char *fmt,
				      va_list args)
{
	char text[2048], line[4 * sizeof(text)];
	size_t len = 0;

	vsnprintf(text, sizeof(text), fmt, args);
	for (const char *p = text; *p; p++) {
		unsigned char c = *p;

		if (c < ' ' || c == 0x7f)
			len += sprintf(line + len, "\\x%02x", c);
		else
			line[len++] = *p;
	}
	fprintf(stderr, "softpmi: %s%.*s\n", prefix, (int)len, line);
}

void diag_error(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	diag_print("error: ", fmt, args);
	va_end(args);
}

void diag_hint(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	diag_print("hint: ", fmt, args);
	va_end(args);
}

void diag_warn(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	diag_print("warning: ", fmt, args);
	va_end(args);
}

void diag_info(const char *fmt, ...)
{
	va_list args;

	if (diag_quiet)
		return;
	va_start(args, fmt);
	diag_print("", fmt, args);
	va_end(args);
}

void diag_set_quiet(bool quiet)
{
	diag_quiet = quiet;
}
