//! Completions for shells. clap's generator cannot offer flags with one dash and several letters.

use gltfpack_pipeline::flags::{Flag, Takes};

use super::parser::{self, Help, SHELLS};
use super::table::flags;

/// Returns the script for one of [`SHELLS`].
pub(super) fn script(shell: &str) -> String {
    let program = parser::program(Help::Short);
    let commands = Vec::from_iter(program.get_subcommands().map(clap::Command::get_name)).join(" ");
    let shells = SHELLS.join(" ");
    match shell {
        "bash" => bash(&commands, &shells),
        "zsh" => zsh(&commands, &shells),
        "fish" => fish(&commands, &shells),
        _ => powershell(&commands),
    }
}

/// Returns the words that the value of a flag can be, separated by spaces.
fn choices(flag: &Flag) -> Option<String> {
    Some(flag.choices().join(" ")).filter(|words| !words.is_empty())
}

fn each(line: impl Fn(&'static Flag) -> Option<String>) -> String {
    flags().filter_map(line).collect::<Vec<_>>().join("\n")
}

fn spellings(flag: &Flag, separator: &str) -> String {
    flag.spellings().collect::<Vec<_>>().join(separator)
}

fn bash(commands: &str, shells: &str) -> String {
    let cases = each(|flag| Some(format!("        {}) words='{}' ;;", spellings(flag, "|"), choices(flag)?)));
    let all = Vec::from_iter(flags().flat_map(Flag::spellings)).join(" ");
    format!(
        r#"_gltfpack_rs() {{
    local words=
    case $3 in
{cases}
        completions) words='{shells}' ;;
    esac
    [[ $COMP_CWORD == 1 ]] && words='{commands}'
    [[ $2 == -* ]] && words='{all}'
    COMPREPLY=($(compgen -W "$words" -- "$2"))
}}
complete -o default -F _gltfpack_rs gltfpack-rs"#
    )
}

fn zsh(commands: &str, shells: &str) -> String {
    let specifications = each(|flag| {
        let help = flag.help.replace('\'', r"'\''").replace('[', r"\[").replace(']', r"\]");
        let value = match (flag.takes, choices(flag)) {
            (Takes::Optional(_) | Takes::Classes | Takes::ClassesAndValue(_), Some(words)) => {
                format!("::value:({words})")
            }
            (_, Some(words)) => format!(":value:({words})"),
            _ if flag.takes_path() => ":path:_files".to_owned(),
            (Takes::Required(_), _) => ":value: ".to_owned(),
            _ => String::new(),
        };
        Some(Vec::from_iter(flag.spellings().map(|spelling| format!("    '*{spelling}[{help}]{value}' \\"))).join("\n"))
    });
    format!(
        "#compdef gltfpack-rs\n[[ $words[2] == completions ]] && {{ compadd {shells}; return }}\n_arguments \\\n{specifications}\n    '1::command:({commands})' \\\n    '*:model:_files'"
    )
}

fn fish(commands: &str, shells: &str) -> String {
    let lines = each(|flag| {
        let short = if flag.short.is_empty() { String::new() } else { format!(" -o {}", flag.short) };
        let value = match (flag.takes, choices(flag)) {
            (_, Some(words)) => format!(" -x -a '{words}'"),
            _ if flag.takes_path() => " -r".to_owned(),
            (Takes::Required(_), _) => " -x".to_owned(),
            _ => String::new(),
        };
        Some(format!("complete -c gltfpack-rs{short} -l {}{value} -d '{}'", flag.long, flag.help.replace('\'', r"\'")))
    });
    format!(
        "complete -c gltfpack-rs -n __fish_is_first_arg -a '{commands}'\n\
         complete -c gltfpack-rs -n '__fish_seen_subcommand_from completions' -x -a '{shells}'\n{lines}"
    )
}

fn powershell(commands: &str) -> String {
    let words = each(|flag| Some(format!("        '{}'", spellings(flag, "', '"))));
    let commands = commands.replace(' ', "', '");
    format!(
        r#"Register-ArgumentCompleter -Native -CommandName gltfpack-rs -ScriptBlock {{
    param($word)
    @(
        '{commands}'
{words}
    ) | Where-Object {{ $word -and $_.StartsWith($word) }}
}}"#
    )
}
