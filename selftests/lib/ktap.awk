# SPDX-License-Identifier: GPL-2.0-only
#
# Judges one test program's output. Prints "PASSED FAILED SKIPPED", then a line
# for each case that did not pass.
#
#   status    the program's exit status; empty if it never ended
#   strict    not empty: a skip is a failure, unless may_skip names its case
#   may_skip  names of cases, between spaces, in which * is any text; "all" is the
#             whole program

function failure(text) {
	failed++
	details = details text "\n"
}

function skip(name, text,    pattern) {
	pattern = may_skip
	gsub(/[*]/, ".*", pattern)
	gsub(/ +/, "|", pattern)
	if (strict != "" && (pattern == "" || name !~ "^(" pattern ")$")) {
		failure("unexpected skip: " text)
		return
	}
	skipped++
	details = details text "\n"
}

/^1\.\.[0-9]+/ {
	planned = substr($1, 4) + 0
	if (!planned && /# SKIP/) {
		skipped_all = 1
		skip("all", $0)
	}
}
/^Bail out!/ { failure($0) }
/^not ok / { seen++; failure($0) }
/^ok / {
	seen++
	if (/# (SKIP|XFAIL)/)
		skip($3, $0)
	else
		passed++
}

END {
	if (status == "")
		failure("it did not run to its end")
	else if (!failed && status != (skipped_all ? 4 : 0))
		failure("exit status " status)
	else if (!failed && !seen && !skipped_all)
		failure("it reported no result")
	else if (seen != planned)
		failure(planned + 0 " cases planned, " seen + 0 " reported")
	printf "%d %d %d\n%s", passed, failed, skipped, details
}
