#!/bin/sh
# Runs a command as the service's user, on its data and with its settings. See docs/start/4-deploy.md.
set -eu
if [ ! -r /etc/eigenlink.env ]; then
    echo "eigenlink: can't read /etc/eigenlink.env: run this as root" >&2
    exit 1
fi
set -a
EIGENLINK_DATA_DIR=/var/lib/eigenlink
. /etc/eigenlink.env
unset EIGENLINK_SECRET_KEY
exec runuser -u eigenlink -- /opt/eigenlink/.venv/bin/eigenlink "$@"
