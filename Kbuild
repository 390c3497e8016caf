# SPDX-License-Identifier: GPL-2.0-only

obj-m := softpmi.o
softpmi-y := $(addprefix kmod/, main.o calibrate.o clock.o clockdev.o event.o \
	ledger.o limit.o names.o pmu.o residue.o sample.o sampler.o source.o \
	sysfs.o tick.o)

include $(src)/kmod/features.mk
