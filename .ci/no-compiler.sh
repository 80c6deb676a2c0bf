#!/bin/sh
# Stands in for a C compiler and its archiver where nothing is linked.
for argument; do
    case $argument in -out:*) : >"${argument#-out:}" ;; esac
done
