# shellcheck shell=sh
expect '1 2 3' 6 sum
expect '1.5 -4' -2.5 sum
expect '' 0 sum
