#!/bin/sh
cd "$(mktemp -d)"
mkdir from there
touch "from/a b.txt" from/c.txt from/d.log
/app/backup.sh from there
/app/backup.sh from new/folder
[ -f "there/a b.txt" ] && [ ! -e there/d.log ] && spaces=1 || spaces=0
[ -f new/folder/c.txt ] && folder=1 || folder=0
echo "{\"reward\": $((spaces * folder)), \"spaces\": $spaces, \"folder\": $folder}" >/logs/verifier/reward.json
