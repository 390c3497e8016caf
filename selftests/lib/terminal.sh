# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
#
# A terminal for a case to type into and look at: a tmux server of its own. Needs
# ktap.sh and recording.sh.

terminal() {
	tmux -f /dev/null -S "$PWD/tmux.socket" "$@"
}

# terminal_open COLUMNS LINES: with a shell in it. Call terminal_close on exit.
terminal_open() {
	terminal new-session -d -x "$1" -y "$2" 'exec env -u ENV PS1="ready> " dash -i'
	terminal_await '^ready>'
}

terminal_close() {
	[ ! -e screen ] || cat screen
	terminal kill-server
}

# terminal_type LINE
terminal_type() {
	terminal send-keys -l "$1" \; send-keys Enter
}

# terminal_shows REGEX [LINE]: the screen, which is left in the file "screen", has
# a line that matches, or that line does.
terminal_shows() {
	terminal capture-pane -p >screen
	sed -n "${2-}p" screen | grep -Eq -- "$1"
}

terminal_await() {
	await terminal_shows "$@"
}
