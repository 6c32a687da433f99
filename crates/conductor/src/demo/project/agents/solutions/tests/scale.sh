# shellcheck shell=sh
expect '1 2 3' '10 20 30' scale 10
expect '4' -2 scale -0.5
expect '1' error scale "1 }'; echo 'ran as code"
