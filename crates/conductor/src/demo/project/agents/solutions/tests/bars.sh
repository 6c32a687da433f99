# shellcheck shell=sh
expect '3 1.9' '|### |#' bars
expect '0 -2' '| |' bars
