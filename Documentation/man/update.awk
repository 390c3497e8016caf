# SPDX-License-Identifier: GPL-2.0-only
# Reads the output of --help, and then prints a man page with those sections new.

function roff(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	sub(/^\./, "\\\\&.", text)
	return text
}

function add(text) {
	made[section] = made[section] text "\n"
}

# What the user types is bold, and what stands for a value is in italics.
function styled(text,    out) {
	while (match(text, /[[= |][A-Z][A-Z]*/)) {
		out = out roff(substr(text, 1, RSTART)) "\\fI" \
			substr(text, RSTART + 1, RLENGTH - 1) "\\fB"
		text = substr(text, RSTART + RLENGTH)
	}
	return "\\fB" out roff(text) "\\fR"
}

function read_item(line,    indent) {
	indent = match(line, /[^ ]/)
	line = substr(line, indent)
	if (indent > 8) {
		add(roff(line))
	} else if (match(line, /  +/)) {
		term = substr(line, 1, RSTART - 1)
		line = substr(line, RSTART + RLENGTH)
		add(".TP\n" styled(term) "\n" roff(line))
	} else {
		add(".TP\n" styled(line))
	}
}

NR == FNR {
	if (FNR == 1) {
		section = "SYNOPSIS"
		add(styled(substr($0, length("Usage: ") + 1)))
	} else if (FNR == 2) {
		section = "NAME"
		sub(/\.$/, "")
		add(roff(name " - " tolower(substr($0, 1, 1)) substr($0, 2)))
	} else if (/^[A-Z][a-z]*:$/) {
		section = toupper(substr($0, 1, length($0) - 1))
	} else if (section == "EXAMPLES" && /^    /) {
		add(".IP\n.EX\n" roff(substr($0, 5)) "\n.EE")
	} else if (section == "EXAMPLES") {
		add(".PP\n" roff(substr($0, 3)))
	} else if (/^ /) {
		read_item($0)
	}
	next
}

/^\.SH / {
	section = $2
	replaced = section in made
	print
	if (replaced) {
		sub(/^\.PP\n/, "", made[section])
		printf "%s", made[section]
		delete made[section]
	}
	next
}

!replaced

END {
	for (section in made) {
		print FILENAME ": add the line .SH " section >"/dev/stderr"
		exit 1
	}
}
