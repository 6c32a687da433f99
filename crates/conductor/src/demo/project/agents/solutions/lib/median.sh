# shellcheck shell=sh

# The middle number, or halfway between the middle two.
cmd_median() {
    cmd_sort | awk '
        { sorted[NR] = $1 }
        END {
            if (NR == 0) exit 1
            print (sorted[int((NR + 1) / 2)] + sorted[int(NR / 2) + 1]) / 2
        }'
}
