#!/bin/sh
cd /srv/notes
if [ "$(stat -c '%a %u' private)" = "700 1000" ] && [ -f private/salary ] && [ ! -e salary ] && [ -f list ]; then
    echo 1
else
    echo 0
fi >/logs/verifier/reward.txt
