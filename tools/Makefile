# SPDX-License-Identifier: GPL-2.0-only
# Builds $(OUT)/softpmi, and $(OUT)/tools/libsoftpmi.a for the tests.

OUT ?= ../build
include flags.mk

objs := $(patsubst %.c,$(OUT)/tools/%.o,$(sort $(wildcard */*.c)))
main := $(OUT)/tools/cmd/main.o
lib := $(OUT)/tools/libsoftpmi.a

compile = $(CC) $(TOOL_CPPFLAGS) $(CPPFLAGS) $(TOOL_CFLAGS) $(CFLAGS)
link = $(CC) $(CFLAGS) $(LDFLAGS)

.PHONY: all static lib
all: $(OUT)/softpmi
static: $(OUT)/softpmi-static
lib: $(lib)
all static lib:
	@:

$(OUT)/softpmi: $(main) $(lib)
	$(call tell,LINK) $(link) -o $@ $^ $(TOOL_LIBS)

$(OUT)/softpmi-static: $(main) $(lib)
	$(call tell,LINK) $(link) -static -s -Wl,--gc-sections -o $@ $^ $(TOOL_LIBS)

$(lib): $(filter-out $(main),$(objs)) $(OUT)/tools/objects
	$(call tell,AR) $(RM) $@ && $(AR) qcs $@ $(filter %.o,$^)

$(OUT)/tools/%.o: %.c $(OUT)/tools/probe
	$(call tell,CC) $(compile) -MMD -MP -c -o $@ $<

# One plain message for a missing library, instead of an error from each file.
$(OUT)/tools/probe: $(OUT)/tools/flags
	@printf '#include <%s>\n' gelf.h lzma.h zlib.h zstd.h >$@.c
	@echo 'int main(void) { return 0; }' >>$@.c
	@$(compile) $(LDFLAGS) -o $@ $@.c $(TOOL_LIBS) || { \
		echo "softpmi needs $(CC) with libelf, zstd, lzma, zlib and libsupc++."; \
		echo "On Debian: apt-get install" \
			$$(sed -n 's/^tools[[:blank:]]//p' ../selftests/packages); \
		echo "For a cross build, name the target's libraries in CPPFLAGS and LDFLAGS."; \
		exit 1; } >&2

$(OUT)/tools/flags: FORCE
	$(call remember,$(compile) $(LDFLAGS) $(TOOL_LIBS))

$(OUT)/tools/objects: FORCE
	$(call remember,$(objs))

-include $(objs:.o=.d)
