#!/usr/bin/env bash
# Copies score tables from benchmark reports into pages of the manual:
#
#   scripts/tables.sh runs/bench-jiao/report.md docs/*.md
#
# A page asks for one by the line <!-- scores: TITLE -->, with the title of a section of the report. The table
# after that line is replaced by the section's first, less its wall times, which depend on the machine.
# A row that several of a page's tables share stands only in the first of them.
set -euo pipefail

report=$1
shift
for page in "$@"; do
	updated=$(awk -F '|' '
		NR == FNR {
			if (/^## /) { marker = "<!-- scores: " substr($0, 4) " -->"; rows = 0 }
			if (!/^\|/) { if (rows) marker = ""; next }
			if (marker == "") next
			if (!rows++) for (i = 2; i < NF; i++) heading[i] = $i
			for (i = 2; i < NF; i++) {
				if (heading[i] == " wall time (s) ") continue
				row[marker, rows] = row[marker, rows] "|" $i
				if (heading[i] !~ /^ published/) ours[marker, rows] = ours[marker, rows] $i
			}
			size[marker] = rows
			next
		}
		replaced && /^\|/ { next }
		{ print; replaced = $0 in size }
		replaced { for (i = 1; i <= size[$0]; i++) if (i <= 2 || !listed[ours[$0, i]]++) print row[$0, i] "|" }
	' "$report" "$page")
	printf '%s\n' "$updated" >"$page"
done
