#!/bin/sh
if /bin/grep -qx 13 /app/answer.txt; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
