# shellcheck shell=sh
expect '1 2 3 10' 'count=4 mean=4 median=2.5 range=9' summary
expect '' error summary
