# Bash completion for pgsim. Commands, options and settings come from pgsim's own help.

_pgsim_commands() {
    "$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

# The first column of one of `pgsim help`'s tables, each between a prefix and "=".
_pgsim_keys() {
    "$1" help "$2" | sed -n "s/^| \`\([a-z_.]*\)\` .*/$3\1=/p"
}

_pgsim() {
    local pgsim=${1/#\~/$HOME} word=$2 option=$3 command=${COMP_WORDS[1]} choices=
    # Bash splits --format=json at the "=".
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}

    if ((COMP_CWORD == 1)); then
        choices="$(_pgsim_commands "$pgsim") --help --version"
    elif [[ $command == help ]]; then
        choices="$(_pgsim_commands "$pgsim") $("$pgsim" help --help |
            sed -n '/^Topics:/,/^$/{/^Topics:/d;p}')"
    elif [[ $word == -* ]]; then
        choices="--help $("$pgsim" "$command" --help 2> /dev/null |
            sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p')"
    else
        case $option in
        --format) choices="text csv json" ;;
        --kind) choices="sweep timeline waits" ;;
        --x-scale | --y-scale) choices="linear log" ;;
        -M | --protocol) choices="simple extended prepared" ;;
        -b | --builtin) choices=$("$pgsim" bench -b list | cut -d: -f1) ;;
        --machine) choices=$("$pgsim" help machines | sed 's/^- \([^:]*\):.*/\1/') ;;
        --set)
            choices="$(_pgsim_keys "$pgsim" settings) $(_pgsim_keys "$pgsim" scenario-keys)
                     $(_pgsim_keys "$pgsim" mechanisms postgres.mechanisms.)"
            compopt -o nospace 2> /dev/null
            ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

# Where there is nothing to offer, file names are completed.
complete -o default -F _pgsim pgsim
