/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_SYMBOLS_VDSO_H
#define SOFTPMI_SYMBOLS_VDSO_H

#include "symbols/elffile.h"

/*
 * The running kernel's vDSO for tasks whose addresses are @narrow, 32 bits or
 * not. NULL unless this process is such a task, since it can only see its own.
 */
struct elffile *vdso_open(bool narrow);

#endif /* SOFTPMI_SYMBOLS_VDSO_H */
