# Runs the command $1 beside a watcher, which ends it and its children once standard input closes.
#
# The system closes that pipe however Assay ends. The watcher kills its process group and, where there is a /proc,
# whatever has left the group but still has the variable $2 in its environment.

exec 3<&0 </dev/null
(trap '' HUP INT TERM; {
    read -r _ <&3
    kill -TERM 0; sleep 0.2
    while kill -KILL $(grep -lsF "$2" /proc/[0-9]*/environ | cut -d/ -f3); do :; done
    kill -KILL 0
} >&2 &)
exec env "$2" /bin/sh -c "$1" 2>&1 3<&-
