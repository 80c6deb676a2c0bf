# shellcheck shell=sh
# An MCP server of the 2025-11-25 revision, on stdio. It notes its start in `starts`, each call in
# `calls` and what it echoes in `echoed`, in the directory that it runs in.
echo $$ >> starts
echo 'A banner that is no JSON'
answer() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
say() { answer "\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"$1\"}]${2:-}}"; }
tool() { printf '{"name":"%s","description":"Does %s","inputSchema":{"type":"object"%s},"annotations":{"readOnlyHint":true}}' "$1" "$1" "${2:-}"; }
count=0
while read -r line; do
    id=$(printf %s "$line" | sed -n 's/^[^{]*{[^{]*"id":\([0-9][0-9]*\).*/\1/p')
    case $line in
    *'"initialize"'*)
        answer '"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"test","version":"1"}}' ;;
    *'"tools/list"'*)
        tools=$(tool echo ',"properties":{"text":{"type":"string"}},"required":["text"]')
        for name in count env long fail hang die flood rubbish; do tools="$tools,$(tool $name)"; done
        answer "\"result\":{\"tools\":[$tools]}" ;;
    *'"tools/call"'*)
        name=$(printf %s "$line" | sed 's/.*"name":"\([a-z]*\)".*/\1/')
        echo "$name" >> calls
        echo "last words of $name ${SETTING:-}" >&2
        case $name in
        echo) say "$(printf '%s\n' "$line" | sed 's/.*"text":"\([^"]*\)".*/\1/' | tee -a echoed)" ;;
        count) count=$((count + 1)); say "call $count" ",\"structuredContent\":{\"calls\":$(wc -l < calls),\"of\":\"count\"}" ;;
        env) say "$(pwd) $(env | tr '\\\n"' '   ')" ;;
        long) say "$(seq 100000 | tr '\n' ' ')" ;;
        fail) say 'it failed' ',"isError":true' ;;
        hang) sleep 600 & echo $! > pid; wait ;;
        die) exit 3 ;;
        flood) yes ;;
        rubbish) echo '{"not": "an answer' ;;
        esac ;;
    *) [ -z "$id" ] || answer '"error":{"code":-32601,"message":"no such method"}' ;;
    esac
done
