#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# --help, the man pages, bash completion and the manual agree with the program.

. "$(dirname "$0")/../lib/ktap.sh"

docs=$TOP/Documentation

commands() {
	"$SOFTPMI" --help | sed -En 's/^  ([a-z]+) .*/\1/p'
}

# long_options COMMAND
long_options() {
	"$SOFTPMI" "$1" --help | awk '/^  (-.,|   ) --/ {
		match($0, /--[a-z0-9-]+/)
		print substr($0, RSTART, RLENGTH)
	}' | sort
}

# offers WORD...: prints what bash offers for the last word after "softpmi".
offers() {
	bash -c '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
		_softpmi "$1" "${!#}"; printf "%s\n" "${COMPREPLY[@]}"' \
		"$TOP/tools/dist/softpmi.bash" "$SOFTPMI" "$@" | sort | xargs
}

test_version() {
	run 0 "$SOFTPMI" --version
	assert_grep '^softpmi [0-9]+\.[0-9]+\.[0-9]+$' out
}

test_slips_are_forgiven_or_explained() {
	run 0 "$SOFTPMI" list cpu-clock --format json
	assert_grep '"name": "cpu-clock"' out
	run 2 "$SOFTPMI" report perf.data
	assert_grep 'a recording goes after -i' err
}

test_help_fits_and_its_examples_have_real_options() {
	for command in $(commands); do
		run 0 "$SOFTPMI" "$command" --help
		sed '/^Examples:/,$d' out >options
		assert_no_grep '.{81}' options
		sed -n "/^Examples:/,\$s/^    .*softpmi $command\( [^|]*\|$\).*/\1/p" out >examples
		test -s examples || fail "$command has no example"
		sed 's/ -- .*//' examples | grep -Eo ' --?[A-Za-z][a-z-]*' | while read -r option; do
			assert_grep "^ +(-., )?$option([ ,[]|$)" options
		done
	done
}

test_man_pages_say_what_help_does() {
	assert_eq "$({ echo softpmi.1 && commands | sed 's/.*/softpmi-&.1/'; } | sort)" \
		"$(cd "$docs/man" && printf '%s\n' *.1 | sort)" "the pages"
	cp "$docs"/man/*.1 .
	run 0 "$docs/man/update" "$SOFTPMI" ./*.1
	for page in *.1; do
		diff "$docs/man/$page" "$page" || fail "$page is out of date: run 'make man'"
		run 0 groff -man -ww -Tascii -P-cbou "$page"
		assert_no_grep . err
		command=${page%.1}
		[ "$command" = softpmi ] || for option in $(long_options "${command#*-}"); do
			assert_grep " $option" out
		done
	done
}

test_completion_offers_each_command_and_option() {
	assert_eq "$(commands | sort | xargs)" "$(offers '')"
	for command in $(commands); do
		assert_eq "$(long_options "$command" | xargs)" "$(offers "$command" --)"
	done
}

test_completion_knows_its_place() {
	touch one.data
	assert_eq one.data "$(offers report -i on)"
	assert_eq one.data "$(offers record gzip -e on)"
	assert_eq '' "$(offers record gzip --)"
	assert_eq --route "$(offers record -e cycles : u -g --ro)"
	assert_eq module "$(offers record --route = m)"
	assert_eq cs,cpu-clock "$(offers top -e cs,cpu-cl)"
	assert_eq 'add list permit remove' "$(offers source --scale 2 '')"
}

test_completion_offers_values_that_are_accepted() {
	for use in 'record --route' 'record --call-graph' 'record -k' 'report --format' \
		'report -s' 'script --span-scope' 'top -s' 'list --format' \
		'source --format' 'clock --format' 'doctor --format'; do
		# shellcheck disable=SC2086 # a command and an option
		values=$(offers $use '')
		for value in ${values:?}; do
			# shellcheck disable=SC2086
			run 0 "$SOFTPMI" $use "$value" --help
		done
	done
}

# In a message, "..." stands for what varies.
test_troubleshooting_quotes_real_messages() {
	strings "$SOFTPMI" | cat - "$TOP/Makefile" "$TOP/tools/Makefile" >messages
	sed -n '/^## The kernel/q; s/^| `\([^`]*\)`.*/\1/p' "$docs/troubleshooting.md" |
		sed 's/ *\.\.\. */\n/g' | grep . >quoted
	assert_range 40 1000 "$(wc -l <quoted)" "the number of quotations"
	while read -r text; do
		grep -qF -- "$text" messages || fail "softpmi never says: $text"
	done <quoted
}

test_links_lead_somewhere() {
	for page in "$TOP/README.md" "$docs"/*.md; do
		grep -o '\]([^):]*)' "$page" | tr -d ']()' >links || :
		while IFS='#' read -r file anchor; do
			target=${file:+${page%/*}/$file}
			[ -e "${target:=$page}" ] || echo "$page: no $file"
			[ -z "$anchor" ] || sed -n 's/^#\+ //p' "$target" |
				tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' | grep -qx -- "$anchor" ||
				echo "$page: no $file#$anchor"
		done <links
	done >broken
	assert_no_grep . broken
}

ktap_main "$@"
