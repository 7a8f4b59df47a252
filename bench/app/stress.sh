# shellcheck shell=bash disable=SC2154
# The stress run of bench/app/run: every request is profiled, saved and pushed while things break.

PHASE_SECONDS=6
CAP_KB=8192

leave_alone() { :; }

reload() {
    for _ in 1 2 3; do
        sleep 1.5
        kill -USR2 "$(<"$work/stress.pid")"
    done
}

kill_workers() {
    local workers
    for _ in {1..10}; do
        sleep 0.5
        mapfile -t workers < <(pgrep -P "$(<"$work/stress.pid")")
        kill -KILL "${workers[RANDOM % ${#workers[@]}]}"
    done
}

fill_disk() {
    # The cap frees space too, so the filler keeps taking what comes free.
    for _ in {1..40}; do
        cat /dev/zero >>"$work/stress/filler" 2>/dev/null || sleep 0.1
    done
    rm "$work/stress/filler"
}

stop_receiver() {
    stop_nginx receiver
    sleep $((PHASE_SECONDS - 1))
    start_receiver
}

# Usage: phase TITLE ACTION ALLOWED-FAILURES
phase() {
    local load requests failures lines
    lines=$(wc -l <"$work/stress.php.log")
    client load.php stress 3 "$PHASE_SECONDS" >"$work/load" &
    load=$!
    "$2"
    wait "$load"
    read -r requests _ failures _ <"$work/load"
    lines=$(($(wc -l <"$work/stress.php.log") - lines))
    echo "| $1 | $requests | $failures | $lines |"
    ((requests > 0 && failures <= $3)) || fail "$1: $failures requests failed"
    ((lines <= 10)) || fail "$1: PHP's log got $lines lines"
}

stress() {
    local auto=$work/stress/auto pusher strays
    local push=("$dist/xhprof" push "$work/stress" --pyroscope "$RECEIVER")
    mkdir "$work/stress"
    mount -t tmpfs -o size=32m tmpfs "$work/stress"
    touch "$work/stress.php.log"
    start_xhprof stress 4 xhprof.auto_start=hierarchical xhprof.collect_additional_info=1 \
        "xhprof.auto_max_size=${CAP_KB}K"
    start_receiver
    "${push[@]}" --interval 250ms 2>"$work/push.log" &
    pusher=$!

    printf '\n| Under load | Requests | Failed | Lines in the error log |\n|---|--:|--:|--:|\n'
    phase "Nothing breaks" leave_alone 0
    phase "PHP-FPM reloads 3 times" reload 0
    # A killed worker takes its request with it, whatever is loaded.
    phase "10 workers get SIGKILL" kill_workers 10
    phase "The disk is full" fill_disk 0
    phase "The receiver is down" stop_receiver 0

    stop_fpm stress
    kill "$pusher"
    wait "$pusher" || fail "xhprof push had ended: $(tail -n 1 "$work/push.log")"
    "${push[@]}" --once 2>>"$work/push.log" || (($? == 1))
    stop_nginx receiver
    ! grep -E 'not sent.*(unreadable|refused|too old)' "$work/push.log" || fail "push left profiles behind"
    grep -q 'next try' "$work/push.log" || fail "push never met the outage"
    grep -q 'No space left' "$work/stress.php.log" || fail "no save met the full disk"
    ! grep -E 'SIG(SEGV|ABRT|BUS|ILL)|panicked' "$work/stress.log" || fail "a worker crashed"
    "$dist/xhprof" report "$auto"/*.xhprof.json >/dev/null || fail "a profile is damaged"
    strays=$(find "$auto" -type f ! -name '*.xhprof.json' ! -name .ledger)
    [[ -z $strays ]] || fail "files were left half written: $strays"
    (($(cat "$auto"/*.xhprof.json | wc -c) <= CAP_KB * 1024)) || fail "auto/ is over its cap"
    awk '/^sent/ { sent += $2 } /evicted/ { evicted += $4 } END {
        printf "\nPush sent %d profiles and reported %d as evicted. ", sent, evicted
        print "No worker crashed, every file is whole, and the cap held."
    }' "$work/push.log"
}
