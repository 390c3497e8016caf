/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The softpmi PMU as perf_event_open() sees it.
 *
 * attr.type is the number in /sys/bus/event_source/devices/softpmi/type.
 * Documentation/module.md describes the events and their errors.
 */
#ifndef _UAPI_SOFTPMI_H
#define _UAPI_SOFTPMI_H

#include <linux/ioctl.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#define SOFTPMI_PMU_NAME "softpmi"

/*
 * Event terms: the word of perf_event_attr that holds each, and its lowest and
 * highest bit. Bits that no term covers must be zero.
 */

/* The source's attr.config. */
#define SOFTPMI_TERM_event_WORD config
#define SOFTPMI_TERM_event_LO 0
#define SOFTPMI_TERM_event_HI 63

/* The source's attr.type. */
#define SOFTPMI_TERM_source_type_WORD config1
#define SOFTPMI_TERM_source_type_LO 0
#define SOFTPMI_TERM_source_type_HI 31

/* Nanoseconds of workload in a window; 0 is the default for the source. */
#define SOFTPMI_TERM_window_WORD config2
#define SOFTPMI_TERM_window_LO 0
#define SOFTPMI_TERM_window_HI 31

/* Weight each sample by the change over the whole interval. */
#define SOFTPMI_TERM_nowindow_WORD config2
#define SOFTPMI_TERM_nowindow_LO 32
#define SOFTPMI_TERM_nowindow_HI 32

/* Tick at even intervals. */
#define SOFTPMI_TERM_nojitter_WORD config2
#define SOFTPMI_TERM_nojitter_LO 33
#define SOFTPMI_TERM_nojitter_HI 33

/* The largest value of a term. */
#define SOFTPMI_TERM_MAX(term) \
	(~0ULL >> (63 - SOFTPMI_TERM_##term##_HI + SOFTPMI_TERM_##term##_LO))

/* A value of a term, shifted to its place in the term's word. */
#define SOFTPMI_TERM_PREP(term, value)               \
	(((__u64)(value) & (SOFTPMI_TERM_MAX(term))) \
	 << SOFTPMI_TERM_##term##_LO)

/* The value of a term in a struct perf_event_attr. */
#define SOFTPMI_TERM_GET(attr, term)                                        \
	(((attr)->SOFTPMI_TERM_##term##_WORD >> SOFTPMI_TERM_##term##_LO) & \
	 SOFTPMI_TERM_MAX(term))

/* The longest window that can be asked for. */
#define SOFTPMI_WINDOW_MAX_NS 10000000

/*
 * Clocks. Documentation/clocks.md describes the files.
 */
#define SOFTPMI_CLOCK_DEVICE_NAME "softpmi-clock"

/* Stands for perf's own clock where a clockid_t is expected. */
#define SOFTPMI_PERF_CLOCKID (-1)

/**
 * struct softpmi_clock_offset - ioctl(SOFTPMI_CLOCK_IOC_OFFSET)
 * @size: sizeof(struct softpmi_clock_offset)
 * @flags: must be 0
 * @clockid: the other clock; any that an event can use
 * @__reserved: must be 0
 * @before: out, the other clock
 * @perf: out, perf's own clock
 * @after: out, the other clock again
 *
 * The three readings are in nanoseconds, and are taken in that order with
 * interrupts off. Like the times of samples, they ignore time namespaces.
 *
 * A larger @size is accepted if the bytes that this module does not know are
 * zero, and gives E2BIG otherwise.
 */
struct softpmi_clock_offset {
	__u32 size;
	__u32 flags;
	__s32 clockid;
	__u32 __reserved;
	__aligned_u64 before;
	__aligned_u64 perf;
	__aligned_u64 after;
};

#define SOFTPMI_IOC_TYPE 0xBB
#define SOFTPMI_CLOCK_IOC_OFFSET _IO(SOFTPMI_IOC_TYPE, 0x80)

#endif /* _UAPI_SOFTPMI_H */
