#!/bin/sh
# Generates ./configure in a git clone. A release tarball already has it.
exec autoreconf --install "$(dirname "$0")"
