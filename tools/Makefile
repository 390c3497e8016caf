# SPDX-License-Identifier: GPL-2.0-only
# Builds $(OUT)/softpmi, and $(OUT)/tools/libsoftpmi.a for the unit tests.

OUT ?= ../build

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif

CFLAGS ?= -O2 -g
TOOL_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -I../uapi
TOOL_CFLAGS := -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes $(if $(WERROR),-Werror)
TOOL_LIBS := -lelf -lzstd -lz -lsupc++ -lm

objs := $(patsubst %.c,$(OUT)/tools/%.o,$(wildcard */*.c))
main := $(OUT)/tools/cmd/main.o
lib := $(OUT)/tools/libsoftpmi.a

$(OUT)/softpmi: $(main) $(lib)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

$(lib): $(filter-out $(main),$(objs))
	$(RM) $@
	$(AR) qcs $@ $^

$(OUT)/tools/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TOOL_CPPFLAGS) $(CPPFLAGS) $(TOOL_CFLAGS) $(CFLAGS) -MMD -MP \
		-c -o $@ $<

-include $(objs:.o=.d)
