#!/usr/bin/env bash
# Builds target/dist/chatcli-VERSION-SYSTEM.tar.gz for this machine, laid out like ~/.local.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022
# Or the tar of macOS adds a `._` file beside each one.
export COPYFILE_DISABLE=1

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/chatcli

# Writes its input to a file in the archive.
keep() {
    mkdir -p "$(dirname "$root/$1")"
    cat >"$root/$1"
}

# Most of these licences ask that their text go with the binary.
third_party_licences() {
    local name version licence file
    cargo vendor --quiet --locked --versioned-dirs --respect-source-config "$work/crates"
    cargo tree --locked --edges normal,no-proc-macro --prefix none --format '{p} {l}' |
        sed 's/ (\*)$//' | sort -u | while read -r name version licence; do
        [[ -d $work/crates/$name-${version#v} ]] || continue
        printf '\n======== %s %s: %s\n\n' "$name" "$version" "$licence"
        for file in "$work/crates/$name-${version#v}"/{LICEN[CS]E,[Ll]icen[cs]e,COPY,NOTICE}*; do
            [[ ! -f $file ]] || cat "$file"
        done
    done
    printf '\n======== genai-prices: MIT\n\n'
    cat crates/providers/prices/LICENSE
}

# On PATH, or cargo would advise adding it.
PATH=$PATH:$root/bin cargo install --locked --path . --root "$root" --no-track
chatcli=$root/bin/chatcli

"$chatcli" man | keep share/man/man1/chatcli.1
"$chatcli" completions bash | keep share/bash-completion/completions/chatcli
"$chatcli" completions zsh | keep share/zsh/site-functions/_chatcli
"$chatcli" completions fish | keep share/fish/vendor_completions.d/chatcli.fish
"$chatcli" completions powershell | keep share/chatcli/completions.ps1
third_party_licences | keep share/doc/chatcli/LICENSE-THIRD-PARTY
cp -R README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT docs "$root/share/doc/chatcli"

archive=target/dist/$("$chatcli" --version | tr ' ' -)-$(rustc --print host-tuple).tar.gz
case $(tar --version) in
*GNU*) as_root=(--owner 0 --group 0) ;;
*) as_root=(--uid 0 --gid 0) ;;
esac
mkdir -p target/dist
# With no entries for folders, unpacking leaves the modes of the user's own as they are.
(cd "$work" && find chatcli -type f | sort | tar -czf - --numeric-owner "${as_root[@]}" -T -) >"$archive"
echo "$archive"
