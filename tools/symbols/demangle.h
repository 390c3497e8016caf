/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_SYMBOLS_DEMANGLE_H
#define SOFTPMI_SYMBOLS_DEMANGLE_H

/* The source form of a mangled @name, which the caller frees, or NULL. */
char *demangle(const char *name);

#endif /* SOFTPMI_SYMBOLS_DEMANGLE_H */
