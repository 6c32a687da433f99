# shellcheck shell=sh
expect '4 10 -2' 12 range
expect '7' 0 range
expect '' error range
