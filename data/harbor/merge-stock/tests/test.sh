#!/bin/sh
cmp -s "$EXPECTED" /app/total.csv && correct=1 || correct=0
echo "{\"correct\": $correct}" >/logs/verifier/reward.json
