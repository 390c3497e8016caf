/* SPDX-License-Identifier: GPL-2.0-only */
/* What a build says when it is asked for a library that it was made without. */
#ifndef SOFTPMI_UTIL_OPTIONAL_H
#define SOFTPMI_UTIL_OPTIONAL_H

#ifdef NO_LIBDW
#define OPTIONAL_HAS_LIBDW 0
#else
#define OPTIONAL_HAS_LIBDW 1
#endif
#define OPTIONAL_NO_LIBDW "this softpmi was built without libdw"
#define OPTIONAL_GET_LIBDW \
	"read the recording with one from `make tools`, where libdw-dev is installed"

#define OPTIONAL_NO_LIBZSTD "this softpmi was built without zstd"
#define OPTIONAL_GET_LIBZSTD "build it again with libzstd-dev installed"

#endif /* SOFTPMI_UTIL_OPTIONAL_H */
