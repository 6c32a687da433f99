# shellcheck shell=sh
expect '1 2 3 4' 2.5 mean
expect '' error mean
