# The one shell that we talk to in a container. It runs each line of its input, and ends when the input does.
# It is passed as an argument, and needs only POSIX sh and the tools below. $1 and $2 are limits.
_most_threads=$1 _nl='
'
ulimit -c 0; ulimit -f "$2"; umask 022

# BusyBox's `command -v` gives no path for its own tools.
_find() {
    _rest=/usr/bin:/bin:/usr/sbin:/sbin:$PATH:
    while [ -n "$_rest" ]; do
        _program=${_rest%%:*}/$1 _rest=${_rest#*:}
        [ ! -x "$_program" ] || return 0
    done
    return 1
}
_find bash || _find sh
_bash=$_program

# Copies of the tools keep working whatever the work does to the originals. /dev is no part of a checkpoint.
_own=/dev/judges/$$
set --
for _name in sh cat head stat readlink mkdir mkfifo chown rm setsid cp; do
    _find $_name || { echo "the image has no $_name" >&2; exit 127; }
    set -- "$@" "$_program"
done
_cp=$_program
_find mkdir && "$_program" $_own && "$_cp" "$@" $_own && $_own/mkfifo $_own/never || exit 1
exec 2>/dev/null 5<&0

# Sets _pid, _state, _session and _threads from a folder of /proc, without starting a process.
_describe() {
    read -r _stat <"$1/stat" || return
    _pid=${1#/proc/}
    set -- ${_stat##*) }
    _state=$1 _session=$4 _threads=${18}
}

# Each command has a session of its own, which tells its processes from those of earlier commands.
_spare_all() {
    _spared=' '
    for _each in /proc/[0-9]*; do _describe $_each && _spared="$_spared$_session "; done
}

_is_unspared() {
    _describe $1 && [ $_state != Z ] || return
    case $_spared in *" $_session "*) return 1 ;; esac
}

_kill_unspared() {
    _found=1
    while [ -n "$_found" ]; do
        _found=
        for _each in /proc/[0-9]*; do _is_unspared $_each && kill -9 $_pid && _found=1; done
    done
}

_print_unspared() {
    for _each in /proc/[0-9]*; do _is_unspared $_each && $_own/cat $_each/cmdline && printf %s "$1"; done
}

# In a full process table we could start nothing. The idle child's slot is the one that we are sure to get back.
_hold_a_slot() { $_own/cat $_own/never >/dev/null 3>&- 4<&- & }
_make_room() {
    _count=0
    for _each in /proc/[0-9]*; do _describe $_each && _count=$((_count + _threads)); done
    [ $_count -lt $_most_threads ] || { _crowded=1; kill -9 -1; wait; (:); _hold_a_slot; }
}

# Runs the command $1, passes its output on, and then prints $2. A line of input, or its end, stops the command.
_start() {
    _spare_all
    $_own/rm -f $_own/output; $_own/mkfifo $_own/output
    $_own/cat $_own/output & _relay=$!
    exec 3>$_own/output
    { read -r _ && _kill_unspared || kill -9 -1; } <&5 3>&- & _guard=$!
    (cd "$WORKSPACE" || cd /; exec $_own/setsid "$_bash" -c -- "$1") </dev/null >&3 2>&1 3>&- 5<&-
    _status=$?
    kill -9 $_guard; wait $_guard
    [ $_status != 137 ] || _replace_relay  # What killed the command may be killing the relay too.
    printf %s "$2" >&3 || printf %s "$2"
}

_replace_relay() {
    exec 4<$_own/output
    kill -9 $_relay; wait $_relay
    _make_room
    $_own/cat <&4 3>&- & _relay=$!
    exec 4<&-
}

# What the command left running may print on. That is read and dropped, or a server would die of its next log line.
_finish() {
    _replace_relay >/dev/null
    exec 3>&-
}

_print_tree() {
    for _path in "$1"/* "$1"/.[!.]* "$1"/..?*; do
        [ -e "$_path" ] || [ -L "$_path" ] || continue
        printf '%s\0' "$_path"
        [ -L "$_path" ] || [ ! -d "$_path" ] || _print_tree "$_path"
    done
}

_crowded=0
[ $$ != 1 ] || _hold_a_slot
while IFS= read -r _line; do
    [ -z "$_line" ] || command eval "$_line"
done
