#!/bin/sh
# Fetches the go.mod of every module in the graph. Building Reprise needs only some, but
# tests build new plugins as modules of their own, offline.
set -eu
go mod graph >/dev/null
