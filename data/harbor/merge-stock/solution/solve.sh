#!/bin/sh
awk -F, '{ total[$1] += $2 } END { for (item in total) print item "," total[item] }' "$STOCK"/*.csv | sort >total.csv
