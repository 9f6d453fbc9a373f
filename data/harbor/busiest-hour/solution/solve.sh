#!/bin/sh
awk '$4 >= 500 { print substr($1, 1, 2) }' access.log | sort | uniq -c | sort -rn | awk 'NR == 1 { print $2 }' >answer.txt
