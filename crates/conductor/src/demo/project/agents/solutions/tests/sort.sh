# shellcheck shell=sh
expect '10 9 100' '9 10 100' sort
expect '2 -1.5 2' '-1.5 2 2' sort
