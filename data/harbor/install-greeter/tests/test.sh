#!/bin/sh
echo 0 >/logs/verifier/reward.txt
[ "$(greet home)" = "Welcome home" ] && [ ! -e /etc/greeter/old ] || exit
echo greeting=Back >/etc/greeter/settings
[ "$(greet again)" = "Back again" ] || exit
echo 1 >/logs/verifier/reward.txt
