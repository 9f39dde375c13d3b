#!/usr/bin/env bash
# Copies score tables from benchmark reports into pages of the manual:
#
#   scripts/tables.sh runs/bench-jiao/report.md docs/*.md
#
# A page asks for one by the line <!-- scores: TITLE -->, with the title of a section of the report. The table
# after that line is replaced by the section's first, less its wall times, which depend on the machine.
# A method that several sections share is listed only in the first of them.
set -euo pipefail

report=$1
shift
for page in "$@"; do
	updated=$(awk -F '|' '
		NR == FNR {
			if (/^## /) { marker = "<!-- scores: " substr($0, 4) " -->"; rows = 0 }
			if (!/^\|/) { if (rows) marker = ""; next }
			if (marker == "") next
			if (!rows++) { timed = 0; for (i = 2; i < NF; i++) if ($i == " wall time (s) ") timed = i }
			if (rows > 2 && listed[$2, $3, $4]++) next
			for (i = 2; i < NF; i++) if (i != timed) tables[marker] = tables[marker] "|" $i
			tables[marker] = tables[marker] "|\n"
			next
		}
		replaced && /^\|/ { next }
		{ print; replaced = $0 in tables }
		replaced { printf "%s", tables[$0] }
	' "$report" "$page")
	printf '%s\n' "$updated" >"$page"
done
