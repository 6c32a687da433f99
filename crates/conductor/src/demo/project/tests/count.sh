# shellcheck shell=sh
expect '3 1 2' 3 count
expect '' 0 count
