// SPDX-License-Identifier: GPL-2.0-only
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/demangle.h"
#include "util/alloc.h"

#define DEMANGLE_MAX 16384

/*
 * libsupc++'s __cxa_demangle() without its buffer. A short name can expand
 * exponentially, and only this form can be stopped. It keeps all its state on
 * the stack, so it is safe to jump out of.
 */
int __gcclibcxx_demangle_callback(const char *name,
				  void (*emit)(const char *, size_t, void *),
				  void *arg);

struct demangle_output {
	jmp_buf too_long;
	size_t len;
	char text[DEMANGLE_MAX];
};

static void demangle_emit(const char *text, size_t len, void *arg)
{
	struct demangle_output *out = arg;

	if (len >= sizeof(out->text) - out->len)
		longjmp(out->too_long, 1);
	memcpy(out->text + out->len, text, len);
	out->len += len;
}

static bool demangle_into(struct demangle_output *out, const char *name)
{
	out->len = 0;
	if (setjmp(out->too_long))
		return false;
	return !__gcclibcxx_demangle_callback(name, demangle_emit, out);
}

char *demangle(const char *name)
{
	struct demangle_output out;
	const char *suffix;
	char *bare;
	bool ok;

	/* The demangler would also read a C function "f" as the type float. */
	if (strncmp(name, "_Z", 2))
		return NULL;
	suffix = strchrnul(name, '@');
	bare = xstrndup(name, suffix - name);
	ok = demangle_into(&out, bare);
	free(bare);
	return ok ? xasprintf("%.*s%s", (int)out.len, out.text, suffix) : NULL;
}
