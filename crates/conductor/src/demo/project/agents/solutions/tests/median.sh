# shellcheck shell=sh
expect '9 1 5' 5 median
expect '4 1 3 2' 2.5 median
expect '' error median
