# A command step. Its argument is what it does: see `Behaviour` in workloads.py.
read -r input
note() {
    printf '\n{"is":"%s","run":"%s","step":"%s","attempt":%s,"worker":"%s","key":"%s","pid":%s,"input":%s}\n' \
        "$1" "$WFQ_RUN_ID" "$WFQ_STEP" "$WFQ_ATTEMPT" "$WFQ_WORKER" "$WFQ_IDEMPOTENCY_KEY" $$ "$2" \
        >>"$CHAOS_JOURNAL"
}

note start "$input"
case $1 in
slow) sleep 0.3 ;;
gated) until [ -e "$CHAOS_JOURNAL.$WFQ_RUN_ID" ]; do sleep 0.05; done ;;
flaky) if [ "$WFQ_ATTEMPT" = 1 ]; then echo "$input $CHAOS_SECRET" >&2 && exit 3; fi ;;
leaves) : >"$WFQ_WORKDIR/left" ;;
finds) [ -e "$WFQ_WORKDIR/left" ] || exit 4 ;;
hang) sh -c 'sleep 3600 & wait' & wait ;;
stubborn) sh -c 'trap "" TERM; sleep 3600 & wait' & wait ;;
esac
note effect null
printf '"planted-value:%s:%s:%s"' "$WFQ_RUN_ID" "$WFQ_STEP" "$WFQ_ATTEMPT"
